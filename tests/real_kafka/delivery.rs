//! Transactions, settings and failures of plain loads.
