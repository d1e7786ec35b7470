<?xml version="1.0" encoding="UTF-8"?>
<routes>
<vType id="car" />
<flow id="east" type="car" begin="3600" end="3800" probability="0.2" from="0x150-150x150" to="150x150-300x150" />
<flow id="north" type="car" begin="3600" end="3800" probability="0.1" from="150x0-150x150" to="150x150-150x300" />
</routes>
