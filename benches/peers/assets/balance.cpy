      * A year of an account: 40 packed numbers in 262 bytes.
       01  ACCOUNT-YEAR.
           05  ACCOUNT             PIC X(10).
           05  OPENED-ON           PIC 9(9) COMP-3.
           05  INTEREST-RATE       PIC S9V9(6) COMP-3.
           05  CREDIT-LIMIT        PIC S9(11)V99 COMP-3.
           05  BALANCE             PIC S9(13)V99 COMP-3.
           05  MONTHS OCCURS 12.
               10  DEBITS          PIC S9(13)V99 COMP-3.
               10  CREDITS         PIC S9(13)V99 COMP-3.
               10  POSTINGS        PIC S9(5) COMP-3.
