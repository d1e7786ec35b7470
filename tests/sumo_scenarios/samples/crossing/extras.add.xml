<additional>
  <inductionLoop id="loop" lane="0x150-150x150_0" pos="50" period="60" file="loop.xml"/>
  <edgeData id="edges" file="edges.xml"/>
  <include href="signal.add.xml"/>
  <poly id="hall" type="building" color="red" shape="20,20 60,20 60,50 20,50"/>
  <poly id="park" type="leisure.park" color="green" shape="170,20 260,20 260,90"/>
</additional>
