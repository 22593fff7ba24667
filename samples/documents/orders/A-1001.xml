<?xml version="1.0" encoding="UTF-8"?>
<order id="A-1001">
  <line sku="BELL-1" quantity="2"/>
</order>
