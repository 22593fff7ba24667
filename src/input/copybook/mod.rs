//! COBOL copybooks.
