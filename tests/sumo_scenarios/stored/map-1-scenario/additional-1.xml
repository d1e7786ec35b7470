<?xml version="1.0" encoding="UTF-8"?>
<additional>
<inductionLoop id="loop" lane="0x150-150x150_0" pos="50" period="60" file="NUL" />
<tlLogic id="150x150" type="actuated" programID="rush"><phase duration="17" minDur="5" maxDur="40" state="GGgrrrGGgrrr" /><phase duration="3" state="yyyrrryyyrrr" /><phase duration="23" minDur="5" maxDur="40" state="rrrGGgrrrGGg" /><phase duration="3" state="rrryyyrrryyy" /></tlLogic>
<poly id="park" type="leisure.park" color="green" shape="170,20 260,20 260,90" />
</additional>
