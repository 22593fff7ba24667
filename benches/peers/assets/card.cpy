      * A card transaction with the field sizes of CardDemo's daily file.
       01  CARD-TRANSACTION.
           05  TRAN-ID             PIC X(16).
           05  TRAN-TYPE           PIC X(2).
           05  TRAN-CATEGORY       PIC 9(4).
           05  TRAN-SOURCE         PIC X(10).
           05  TRAN-TEXT           PIC X(100).
           05  TRAN-AMOUNT         PIC S9(9)V99.
           05  MERCHANT-ID         PIC 9(9).
           05  MERCHANT-NAME       PIC X(50).
           05  MERCHANT-CITY       PIC X(50).
           05  MERCHANT-ZIP        PIC X(10).
           05  CARD-NUMBER         PIC X(16).
           05  ENTERED-AT          PIC X(26).
           05  POSTED-AT           PIC X(26).
           05  FILLER              PIC X(20).
