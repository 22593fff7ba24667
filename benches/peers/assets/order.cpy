      * An order with a variable table, and a field after it.
       01  SALES-ORDER.
           05  ORDER-ID            PIC 9(10).
           05  ACCOUNT             PIC X(10).
           05  CITY                PIC X(20).
           05  LINE-COUNT          PIC S9(4) COMP.
           05  ORDER-LINE OCCURS 1 TO 12 DEPENDING ON LINE-COUNT.
               10  ARTICLE         PIC X(12).
               10  QUANTITY        PIC S9(4) COMP.
               10  PRICE           PIC S9(7)V99 COMP-3.
           05  ORDER-TOTAL         PIC S9(9)V99 COMP-3.
