//! Public datasets and GnuCOBOL.
