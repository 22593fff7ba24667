      * One record for each account. RECFM=FB, LRECL=60.
       01  ACCOUNT-RECORD.
           05  ACCT-ID                 PIC 9(8).
           05  ACCT-NAME               PIC X(24).
           05  ACCT-STATUS             PIC X.
               88  ACCT-OPEN           VALUE 'O'.
               88  ACCT-CLOSED         VALUE 'C'.
           05  ACCT-OPENED             PIC 9(8).
           05  ACCT-BALANCE            PIC S9(9)V99 COMP-3.
           05  ACCT-RATE               PIC S9V9(3).
           05  ACCT-BRANCH             PIC 9(4) COMP.
           05  FILLER                  PIC X(7).
