<?xml version="1.0" encoding="UTF-8"?>
<order id="A-1002">
  <line sku="BELL-2" quantity="4"/>
</order>
