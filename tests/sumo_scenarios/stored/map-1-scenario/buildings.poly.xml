<?xml version="1.0" encoding="UTF-8"?>
<additional>
<poly id="building0" type="building" color="217,208,201" fill="1" layer="-2" shape="20.00,20.00 20.00,50.00 60.00,50.00 60.00,20.00 20.00,20.00" />
</additional>
