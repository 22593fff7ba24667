<invoice number="4711">
  <total currency="EUR">1250.00</total>
</invoice>
