//PAYLOAD  JOB (ACCT),'LOAD PAYMENTS',CLASS=A,MSGCLASS=X                PAY00010
//* KPUT READS THE SYSIN DECK, AND PAYIN FROM THE VARIABLE DD_PAYIN     PAY00020
//LOAD     EXEC PGM=KPUT                                                PAY00030
//PAYIN    DD DSN=PROD.PAYMENTS.DAILY,DISP=SHR                          PAY00040
//SYSIN    DD *                                                         PAY00050
* ONE TRANSACTION, KEYED BY ACCOUNT                                     PAY00060
  -SRV localhost:9092 -TP payments -                                    PAY00070
  -ACK ALL -RET 3 -EI -TID PAYLOAD,                                     PAY00080
  -LBL 'NIGHTLY PAYMENTS, ' +                                           PAY00090
       'MAIN LEDGER'                                                    PAY00100
  -IF DD:PAYIN -KSEP '|'                                                PAY00110
/*                                                                      PAY00120
//                                                                      PAY00130
