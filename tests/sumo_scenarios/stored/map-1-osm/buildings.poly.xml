<?xml version="1.0" encoding="UTF-8"?>
<additional>
<poly id="building0" type="building" color="217,208,201" fill="1" layer="-2" shape="200.35,132.69 133.58,132.68 133.57,199.01 200.34,199.02 200.35,132.69" />
<poly id="building0.1" type="courtyard" color="white" fill="1" layer="-1" shape="178.09,154.80 178.08,176.90 155.83,176.90 155.83,154.79 178.09,154.80" />
<poly id="building1" type="building" color="217,208,201" fill="1" layer="-2" shape="22.31,22.11 22.30,88.44 89.07,88.45 89.08,22.12 22.31,22.11" />
</additional>
