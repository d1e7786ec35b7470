<routes>
  <vType id="car">
    <param key="has.ssm.device" value="true"/>
  </vType>
  <flow id="east" type="car" begin="3600" end="3800" probability="0.2" from="0x150-150x150" to="150x150-300x150"/>
  <flow id="north" type="car" begin="3600" end="3800" probability="0.1" from="150x0-150x150" to="150x150-150x300"/>
</routes>
