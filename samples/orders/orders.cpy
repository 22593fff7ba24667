      * A header, orders and cancellations, and a trailer. RECFM=VB.
       01  FILE-HEADER.
           05  REC-TYPE                PIC X.
           05  RUN-DATE                PIC 9(8).
       01  NEW-ORDER.
           05  REC-TYPE                PIC X.
           05  ORDER-ID                PIC X(6).
           05  LINE-COUNT              PIC 9(2) COMP.
           05  ORDER-LINE              OCCURS 0 TO 20 TIMES
                                       DEPENDING ON LINE-COUNT.
               10  SKU                 PIC X(8).
               10  QUANTITY            PIC S9(3) COMP-3.
               10  UNIT-PRICE          PIC S9(5)V99 COMP-3.
           05  ORDER-TOTAL             PIC S9(7)V99 COMP-3.
       01  CANCELLATION.
           05  REC-TYPE                PIC X.
           05  ORDER-ID                PIC X(6).
           05  REASON                  PIC X(20).
       01  FILE-TRAILER.
           05  REC-TYPE                PIC X.
           05  RECORD-COUNT            PIC 9(8).
           05  TOTAL-AMOUNT            PIC S9(9)V99 COMP-3.
