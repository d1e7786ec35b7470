<additional>
  <tlLogic id="150x150" type="actuated" programID="rush">
    <param key="file" value="actuation.xml"/>
    <phase duration="17" minDur="5" maxDur="40" state="GGgrrrGGgrrr"/>
    <phase duration="3" state="yyyrrryyyrrr"/>
    <phase duration="23" minDur="5" maxDur="40" state="rrrGGgrrrGGg"/>
    <phase duration="3" state="rrryyyrrryyy"/>
  </tlLogic>
</additional>
