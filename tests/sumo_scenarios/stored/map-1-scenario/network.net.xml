<?xml version="1.0" encoding="UTF-8"?>
<net version="1.20" junctionCornerDetail="5" limitTurnSpeed="5.50" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/net_file.xsd">
<location netOffset="0.00,0.00" convBoundary="0.00,0.00,300.00,300.00" origBoundary="0.00,0.00,300.00,300.00" projParameter="!" />
<edge id=":0x0_0" function="internal"><lane id=":0x0_0_0" index="0" speed="6.08" length="7.74" shape="-1.60,3.20 -1.30,1.10 -0.40,-0.40 1.10,-1.30 3.20,-1.60" /></edge>
<edge id=":0x0_1" function="internal"><lane id=":0x0_1_0" index="0" speed="3.90" length="2.58" shape="3.20,1.60 2.50,1.70 2.00,2.00 1.70,2.50 1.60,3.20" /></edge>
<edge id=":0x150_0" function="internal"><lane id=":0x150_0_0" index="0" speed="13.89" length="14.40" shape="-1.60,157.20 -1.60,142.80" /></edge>
<edge id=":0x150_1" function="internal"><lane id=":0x150_1_0" index="0" speed="8.00" length="4.07" shape="-1.60,157.20 -1.05,153.35 -0.96,153.20" /></edge>
<edge id=":0x150_6" function="internal"><lane id=":0x150_6_0" index="0" speed="8.00" length="10.13" shape="-0.96,153.20 0.60,150.60 3.35,148.95 7.20,148.40" /></edge>
<edge id=":0x150_2" function="internal"><lane id=":0x150_2_0" index="0" speed="6.51" length="9.03" shape="7.20,151.60 4.75,151.95 3.00,153.00 1.95,154.75 1.60,157.20" /></edge>
<edge id=":0x150_3" function="internal"><lane id=":0x150_3_0" index="0" speed="8.00" length="14.19" shape="7.20,151.60 3.35,151.05 0.60,149.40 -1.05,146.65 -1.60,142.80" /></edge>
<edge id=":0x150_4" function="internal"><lane id=":0x150_4_0" index="0" speed="6.51" length="9.03" shape="1.60,142.80 1.95,145.25 3.00,147.00 4.75,148.05 7.20,148.40" /></edge>
<edge id=":0x150_5" function="internal"><lane id=":0x150_5_0" index="0" speed="13.89" length="14.40" shape="1.60,142.80 1.60,157.20" /></edge>
<edge id=":0x300_0" function="internal"><lane id=":0x300_0_0" index="0" speed="6.08" length="7.74" shape="3.20,301.60 1.10,301.30 -0.40,300.40 -1.30,298.90 -1.60,296.80" /></edge>
<edge id=":0x300_1" function="internal"><lane id=":0x300_1_0" index="0" speed="3.90" length="2.58" shape="1.60,296.80 1.70,297.50 2.00,298.00 2.50,298.30 3.20,298.40" /></edge>
<edge id=":150x0_0" function="internal"><lane id=":150x0_0_0" index="0" speed="6.51" length="9.03" shape="148.40,7.20 148.05,4.75 147.00,3.00 145.25,1.95 142.80,1.60" /></edge>
<edge id=":150x0_1" function="internal"><lane id=":150x0_1_0" index="0" speed="8.00" length="14.19" shape="148.40,7.20 148.95,3.35 150.60,0.60 153.35,-1.05 157.20,-1.60" /></edge>
<edge id=":150x0_2" function="internal"><lane id=":150x0_2_0" index="0" speed="6.51" length="9.03" shape="157.20,1.60 154.75,1.95 153.00,3.00 151.95,4.75 151.60,7.20" /></edge>
<edge id=":150x0_3" function="internal"><lane id=":150x0_3_0" index="0" speed="13.89" length="14.40" shape="157.20,1.60 142.80,1.60" /></edge>
<edge id=":150x0_4" function="internal"><lane id=":150x0_4_0" index="0" speed="13.89" length="14.40" shape="142.80,-1.60 157.20,-1.60" /></edge>
<edge id=":150x0_5" function="internal"><lane id=":150x0_5_0" index="0" speed="8.00" length="4.07" shape="142.80,-1.60 146.65,-1.05 146.80,-0.96" /></edge>
<edge id=":150x0_6" function="internal"><lane id=":150x0_6_0" index="0" speed="8.00" length="10.13" shape="146.80,-0.96 149.40,0.60 151.05,3.35 151.60,7.20" /></edge>
<edge id=":150x150_0" function="internal"><lane id=":150x150_0_0" index="0" speed="6.51" length="9.03" shape="148.40,157.20 148.05,154.75 147.00,153.00 145.25,151.95 142.80,151.60" /></edge>
<edge id=":150x150_1" function="internal"><lane id=":150x150_1_0" index="0" speed="13.89" length="14.40" shape="148.40,157.20 148.40,142.80" /></edge>
<edge id=":150x150_2" function="internal"><lane id=":150x150_2_0" index="0" speed="8.00" length="4.07" shape="148.40,157.20 148.95,153.35 149.04,153.20" /></edge>
<edge id=":150x150_12" function="internal"><lane id=":150x150_12_0" index="0" speed="8.00" length="10.13" shape="149.04,153.20 150.60,150.60 153.35,148.95 157.20,148.40" /></edge>
<edge id=":150x150_3" function="internal"><lane id=":150x150_3_0" index="0" speed="6.51" length="9.03" shape="157.20,151.60 154.75,151.95 153.00,153.00 151.95,154.75 151.60,157.20" /></edge>
<edge id=":150x150_4" function="internal"><lane id=":150x150_4_0" index="0" speed="13.89" length="14.40" shape="157.20,151.60 142.80,151.60" /></edge>
<edge id=":150x150_5" function="internal"><lane id=":150x150_5_0" index="0" speed="8.00" length="4.07" shape="157.20,151.60 153.35,151.05 153.20,150.96" /></edge>
<edge id=":150x150_13" function="internal"><lane id=":150x150_13_0" index="0" speed="8.00" length="10.13" shape="153.20,150.96 150.60,149.40 148.95,146.65 148.40,142.80" /></edge>
<edge id=":150x150_6" function="internal"><lane id=":150x150_6_0" index="0" speed="6.51" length="9.03" shape="151.60,142.80 151.95,145.25 153.00,147.00 154.75,148.05 157.20,148.40" /></edge>
<edge id=":150x150_7" function="internal"><lane id=":150x150_7_0" index="0" speed="13.89" length="14.40" shape="151.60,142.80 151.60,157.20" /></edge>
<edge id=":150x150_8" function="internal"><lane id=":150x150_8_0" index="0" speed="8.00" length="4.07" shape="151.60,142.80 151.05,146.65 150.96,146.80" /></edge>
<edge id=":150x150_14" function="internal"><lane id=":150x150_14_0" index="0" speed="8.00" length="10.13" shape="150.96,146.80 149.40,149.40 146.65,151.05 142.80,151.60" /></edge>
<edge id=":150x150_9" function="internal"><lane id=":150x150_9_0" index="0" speed="6.51" length="9.03" shape="142.80,148.40 145.25,148.05 147.00,147.00 148.05,145.25 148.40,142.80" /></edge>
<edge id=":150x150_10" function="internal"><lane id=":150x150_10_0" index="0" speed="13.89" length="14.40" shape="142.80,148.40 157.20,148.40" /></edge>
<edge id=":150x150_11" function="internal"><lane id=":150x150_11_0" index="0" speed="8.00" length="4.07" shape="142.80,148.40 146.65,148.95 146.80,149.04" /></edge>
<edge id=":150x150_15" function="internal"><lane id=":150x150_15_0" index="0" speed="8.00" length="10.13" shape="146.80,149.04 149.40,150.60 151.05,153.35 151.60,157.20" /></edge>
<edge id=":150x300_0" function="internal"><lane id=":150x300_0_0" index="0" speed="13.89" length="14.40" shape="157.20,301.60 142.80,301.60" /></edge>
<edge id=":150x300_1" function="internal"><lane id=":150x300_1_0" index="0" speed="8.00" length="4.07" shape="157.20,301.60 153.35,301.05 153.20,300.96" /></edge>
<edge id=":150x300_6" function="internal"><lane id=":150x300_6_0" index="0" speed="8.00" length="10.13" shape="153.20,300.96 150.60,299.40 148.95,296.65 148.40,292.80" /></edge>
<edge id=":150x300_2" function="internal"><lane id=":150x300_2_0" index="0" speed="6.51" length="9.03" shape="151.60,292.80 151.95,295.25 153.00,297.00 154.75,298.05 157.20,298.40" /></edge>
<edge id=":150x300_3" function="internal"><lane id=":150x300_3_0" index="0" speed="8.00" length="14.19" shape="151.60,292.80 151.05,296.65 149.40,299.40 146.65,301.05 142.80,301.60" /></edge>
<edge id=":150x300_4" function="internal"><lane id=":150x300_4_0" index="0" speed="6.51" length="9.03" shape="142.80,298.40 145.25,298.05 147.00,297.00 148.05,295.25 148.40,292.80" /></edge>
<edge id=":150x300_5" function="internal"><lane id=":150x300_5_0" index="0" speed="13.89" length="14.40" shape="142.80,298.40 157.20,298.40" /></edge>
<edge id=":300x0_0" function="internal"><lane id=":300x0_0_0" index="0" speed="3.90" length="2.58" shape="298.40,3.20 298.30,2.50 298.00,2.00 297.50,1.70 296.80,1.60" /></edge>
<edge id=":300x0_1" function="internal"><lane id=":300x0_1_0" index="0" speed="6.08" length="7.74" shape="296.80,-1.60 298.90,-1.30 300.40,-0.40 301.30,1.10 301.60,3.20" /></edge>
<edge id=":300x150_0" function="internal"><lane id=":300x150_0_0" index="0" speed="6.51" length="9.03" shape="298.40,157.20 298.05,154.75 297.00,153.00 295.25,151.95 292.80,151.60" /></edge>
<edge id=":300x150_1" function="internal"><lane id=":300x150_1_0" index="0" speed="13.89" length="14.40" shape="298.40,157.20 298.40,142.80" /></edge>
<edge id=":300x150_2" function="internal"><lane id=":300x150_2_0" index="0" speed="13.89" length="14.40" shape="301.60,142.80 301.60,157.20" /></edge>
<edge id=":300x150_3" function="internal"><lane id=":300x150_3_0" index="0" speed="8.00" length="4.07" shape="301.60,142.80 301.05,146.65 300.96,146.80" /></edge>
<edge id=":300x150_6" function="internal"><lane id=":300x150_6_0" index="0" speed="8.00" length="10.13" shape="300.96,146.80 299.40,149.40 296.65,151.05 292.80,151.60" /></edge>
<edge id=":300x150_4" function="internal"><lane id=":300x150_4_0" index="0" speed="6.51" length="9.03" shape="292.80,148.40 295.25,148.05 297.00,147.00 298.05,145.25 298.40,142.80" /></edge>
<edge id=":300x150_5" function="internal"><lane id=":300x150_5_0" index="0" speed="8.00" length="14.19" shape="292.80,148.40 296.65,148.95 299.40,150.60 301.05,153.35 301.60,157.20" /></edge>
<edge id=":300x300_0" function="internal"><lane id=":300x300_0_0" index="0" speed="6.08" length="7.74" shape="301.60,296.80 301.30,298.90 300.40,300.40 298.90,301.30 296.80,301.60" /></edge>
<edge id=":300x300_1" function="internal"><lane id=":300x300_1_0" index="0" speed="3.90" length="2.58" shape="296.80,298.40 297.50,298.30 298.00,298.00 298.30,297.50 298.40,296.80" /></edge>
<edge id="0x0-0x150" from="0x0" to="0x150" priority="-1"><lane id="0x0-0x150_0" index="0" speed="13.89" length="139.60" shape="1.60,3.20 1.60,142.80" /></edge>
<edge id="0x0-150x0" from="0x0" to="150x0" priority="-1"><lane id="0x0-150x0_0" index="0" speed="13.89" length="139.60" shape="3.20,-1.60 142.80,-1.60" /></edge>
<edge id="0x150-0x0" from="0x150" to="0x0" priority="-1"><lane id="0x150-0x0_0" index="0" speed="13.89" length="139.60" shape="-1.60,142.80 -1.60,3.20" /></edge>
<edge id="0x150-0x300" from="0x150" to="0x300" priority="-1"><lane id="0x150-0x300_0" index="0" speed="13.89" length="139.60" shape="1.60,157.20 1.60,296.80" /></edge>
<edge id="0x150-150x150" from="0x150" to="150x150" priority="-1"><lane id="0x150-150x150_0" index="0" speed="13.89" length="135.60" shape="7.20,148.40 142.80,148.40" /></edge>
<edge id="0x300-0x150" from="0x300" to="0x150" priority="-1"><lane id="0x300-0x150_0" index="0" speed="13.89" length="139.60" shape="-1.60,296.80 -1.60,157.20" /></edge>
<edge id="0x300-150x300" from="0x300" to="150x300" priority="-1"><lane id="0x300-150x300_0" index="0" speed="13.89" length="139.60" shape="3.20,298.40 142.80,298.40" /></edge>
<edge id="150x0-0x0" from="150x0" to="0x0" priority="-1"><lane id="150x0-0x0_0" index="0" speed="13.89" length="139.60" shape="142.80,1.60 3.20,1.60" /></edge>
<edge id="150x0-150x150" from="150x0" to="150x150" priority="-1"><lane id="150x0-150x150_0" index="0" speed="13.89" length="135.60" shape="151.60,7.20 151.60,142.80" /></edge>
<edge id="150x0-300x0" from="150x0" to="300x0" priority="-1"><lane id="150x0-300x0_0" index="0" speed="13.89" length="139.60" shape="157.20,-1.60 296.80,-1.60" /></edge>
<edge id="150x150-0x150" from="150x150" to="0x150" priority="-1"><lane id="150x150-0x150_0" index="0" speed="13.89" length="135.60" shape="142.80,151.60 7.20,151.60" /></edge>
<edge id="150x150-150x0" from="150x150" to="150x0" priority="-1"><lane id="150x150-150x0_0" index="0" speed="13.89" length="135.60" shape="148.40,142.80 148.40,7.20" /></edge>
<edge id="150x150-150x300" from="150x150" to="150x300" priority="-1"><lane id="150x150-150x300_0" index="0" speed="13.89" length="135.60" shape="151.60,157.20 151.60,292.80" /></edge>
<edge id="150x150-300x150" from="150x150" to="300x150" priority="-1"><lane id="150x150-300x150_0" index="0" speed="13.89" length="135.60" shape="157.20,148.40 292.80,148.40" /></edge>
<edge id="150x300-0x300" from="150x300" to="0x300" priority="-1"><lane id="150x300-0x300_0" index="0" speed="13.89" length="139.60" shape="142.80,301.60 3.20,301.60" /></edge>
<edge id="150x300-150x150" from="150x300" to="150x150" priority="-1"><lane id="150x300-150x150_0" index="0" speed="13.89" length="135.60" shape="148.40,292.80 148.40,157.20" /></edge>
<edge id="150x300-300x300" from="150x300" to="300x300" priority="-1"><lane id="150x300-300x300_0" index="0" speed="13.89" length="139.60" shape="157.20,298.40 296.80,298.40" /></edge>
<edge id="300x0-150x0" from="300x0" to="150x0" priority="-1"><lane id="300x0-150x0_0" index="0" speed="13.89" length="139.60" shape="296.80,1.60 157.20,1.60" /></edge>
<edge id="300x0-300x150" from="300x0" to="300x150" priority="-1"><lane id="300x0-300x150_0" index="0" speed="13.89" length="139.60" shape="301.60,3.20 301.60,142.80" /></edge>
<edge id="300x150-150x150" from="300x150" to="150x150" priority="-1"><lane id="300x150-150x150_0" index="0" speed="13.89" length="135.60" shape="292.80,151.60 157.20,151.60" /></edge>
<edge id="300x150-300x0" from="300x150" to="300x0" priority="-1"><lane id="300x150-300x0_0" index="0" speed="13.89" length="139.60" shape="298.40,142.80 298.40,3.20" /></edge>
<edge id="300x150-300x300" from="300x150" to="300x300" priority="-1"><lane id="300x150-300x300_0" index="0" speed="13.89" length="139.60" shape="301.60,157.20 301.60,296.80" /></edge>
<edge id="300x300-150x300" from="300x300" to="150x300" priority="-1"><lane id="300x300-150x300_0" index="0" speed="13.89" length="139.60" shape="296.80,301.60 157.20,301.60" /></edge>
<edge id="300x300-300x150" from="300x300" to="300x150" priority="-1"><lane id="300x300-300x150_0" index="0" speed="13.89" length="139.60" shape="298.40,296.80 298.40,157.20" /></edge>
<tlLogic id="150x150" type="static" programID="0" offset="0"><phase duration="27" state="GGgrrrGGgrrr" /><phase duration="3" state="yyyrrryyyrrr" /><phase duration="27" state="rrrGGgrrrGGg" /><phase duration="3" state="rrryyyrrryyy" /></tlLogic>
<junction id="0x0" type="priority" x="0.00" y="0.00" incLanes="0x150-0x0_0 150x0-0x0_0" intLanes=":0x0_0_0 :0x0_1_0" shape="-3.20,3.20 3.20,3.20 3.20,-3.20 -0.36,-2.49 -1.60,-1.60 -2.49,-0.36 -3.02,1.24"><request index="0" response="00" foes="00" cont="0" /><request index="1" response="00" foes="00" cont="0" /></junction>
<junction id="0x150" type="priority" x="0.00" y="150.00" incLanes="0x300-0x150_0 150x150-0x150_0 0x0-0x150_0" intLanes=":0x150_0_0 :0x150_6_0 :0x150_2_0 :0x150_3_0 :0x150_4_0 :0x150_5_0" shape="-3.20,157.20 3.20,157.20 3.64,154.98 4.20,154.20 4.98,153.64 5.98,153.31 7.20,153.20 7.20,146.80 4.98,146.36 4.20,145.80 3.64,145.02 3.31,144.02 3.20,142.80 -3.20,142.80"><request index="0" response="000000" foes="001000" cont="0" /><request index="1" response="110000" foes="111000" cont="1" /><request index="2" response="100000" foes="100000" cont="0" /><request index="3" response="100011" foes="100011" cont="0" /><request index="4" response="000000" foes="000010" cont="0" /><request index="5" response="000000" foes="001110" cont="0" /></junction>
<junction id="0x300" type="priority" x="0.00" y="300.00" incLanes="150x300-0x300_0 0x150-0x300_0" intLanes=":0x300_0_0 :0x300_1_0" shape="3.20,303.20 3.20,296.80 -3.20,296.80 -2.49,300.36 -1.60,301.60 -0.36,302.49 1.24,303.02"><request index="0" response="00" foes="00" cont="0" /><request index="1" response="00" foes="00" cont="0" /></junction>
<junction id="150x0" type="priority" x="150.00" y="0.00" incLanes="150x150-150x0_0 300x0-150x0_0 0x0-150x0_0" intLanes=":150x0_0_0 :150x0_1_0 :150x0_2_0 :150x0_3_0 :150x0_4_0 :150x0_6_0" shape="146.80,7.20 153.20,7.20 153.64,4.98 154.20,4.20 154.98,3.64 155.98,3.31 157.20,3.20 157.20,-3.20 142.80,-3.20 142.80,3.20 145.02,3.64 145.80,4.20 146.36,4.98 146.69,5.98"><request index="0" response="001000" foes="001000" cont="0" /><request index="1" response="111000" foes="111000" cont="0" /><request index="2" response="000000" foes="100000" cont="0" /><request index="3" response="000000" foes="100011" cont="0" /><request index="4" response="000000" foes="000010" cont="0" /><request index="5" response="001100" foes="001110" cont="1" /></junction>
<junction id="150x150" type="traffic_light" x="150.00" y="150.00" incLanes="150x300-150x150_0 300x150-150x150_0 150x0-150x150_0 0x150-150x150_0" intLanes=":150x150_0_0 :150x150_1_0 :150x150_12_0 :150x150_3_0 :150x150_4_0 :150x150_13_0 :150x150_6_0 :150x150_7_0 :150x150_14_0 :150x150_9_0 :150x150_10_0 :150x150_15_0" shape="146.80,157.20 153.20,157.20 153.64,154.98 154.20,154.20 154.98,153.64 155.98,153.31 157.20,153.20 157.20,146.80 154.98,146.36 154.20,145.80 153.64,145.02 153.31,144.02 153.20,142.80 146.80,142.80 146.36,145.02 145.80,145.80 145.02,146.36 144.02,146.69 142.80,146.80 142.80,153.20 145.02,153.64 145.80,154.20 146.36,154.98 146.69,155.98"><request index="0" response="000000000000" foes="000100010000" cont="0" /><request index="1" response="100000100000" foes="111100110000" cont="0" /><request index="2" response="100011100000" foes="110111110000" cont="1" /><request index="3" response="000010000000" foes="100010000000" cont="0" /><request index="4" response="000110000111" foes="100110000111" cont="0" /><request index="5" response="011110000110" foes="111110000110" cont="1" /><request index="6" response="000000000000" foes="010000000100" cont="0" /><request index="7" response="100000100000" foes="110000111100" cont="0" /><request index="8" response="100000100111" foes="110000110111" cont="1" /><request index="9" response="000000000010" foes="000000100010" cont="0" /><request index="10" response="000111000110" foes="000111100110" cont="0" /><request index="11" response="000110111110" foes="000110111110" cont="1" /></junction>
<junction id="150x300" type="priority" x="150.00" y="300.00" incLanes="300x300-150x300_0 150x150-150x300_0 0x300-150x300_0" intLanes=":150x300_0_0 :150x300_6_0 :150x300_2_0 :150x300_3_0 :150x300_4_0 :150x300_5_0" shape="157.20,303.20 157.20,296.80 154.98,296.36 154.20,295.80 153.64,295.02 153.31,294.02 153.20,292.80 146.80,292.80 146.36,295.02 145.80,295.80 145.02,296.36 144.02,296.69 142.80,296.80 142.80,303.20"><request index="0" response="000000" foes="001000" cont="0" /><request index="1" response="110000" foes="111000" cont="1" /><request index="2" response="100000" foes="100000" cont="0" /><request index="3" response="100011" foes="100011" cont="0" /><request index="4" response="000000" foes="000010" cont="0" /><request index="5" response="000000" foes="001110" cont="0" /></junction>
<junction id="300x0" type="priority" x="300.00" y="0.00" incLanes="300x150-300x0_0 150x0-300x0_0" intLanes=":300x0_0_0 :300x0_1_0" shape="296.80,3.20 303.20,3.20 302.49,-0.36 301.60,-1.60 300.36,-2.49 298.76,-3.02 296.80,-3.20"><request index="0" response="00" foes="00" cont="0" /><request index="1" response="00" foes="00" cont="0" /></junction>
<junction id="300x150" type="priority" x="300.00" y="150.00" incLanes="300x300-300x150_0 300x0-300x150_0 150x150-300x150_0" intLanes=":300x150_0_0 :300x150_1_0 :300x150_2_0 :300x150_6_0 :300x150_4_0 :300x150_5_0" shape="296.80,157.20 303.20,157.20 303.20,142.80 296.80,142.80 296.36,145.02 295.80,145.80 295.02,146.36 294.02,146.69 292.80,146.80 292.80,153.20 295.02,153.64 295.80,154.20 296.36,154.98 296.69,155.98"><request index="0" response="000000" foes="001000" cont="0" /><request index="1" response="000000" foes="111000" cont="0" /><request index="2" response="000000" foes="100000" cont="0" /><request index="3" response="000011" foes="100011" cont="1" /><request index="4" response="000010" foes="000010" cont="0" /><request index="5" response="001110" foes="001110" cont="0" /></junction>
<junction id="300x300" type="priority" x="300.00" y="300.00" incLanes="300x150-300x300_0 150x300-300x300_0" intLanes=":300x300_0_0 :300x300_1_0" shape="303.20,296.80 296.80,296.80 296.80,303.20 300.36,302.49 301.60,301.60 302.49,300.36 303.02,298.76"><request index="0" response="00" foes="00" cont="0" /><request index="1" response="00" foes="00" cont="0" /></junction>
<junction id=":0x150_6_0" type="internal" x="-0.96" y="153.20" incLanes=":0x150_1_0 0x0-0x150_0" intLanes=":0x150_3_0 :0x150_4_0 :0x150_5_0" />
<junction id=":150x0_6_0" type="internal" x="146.80" y="-0.96" incLanes=":150x0_5_0 300x0-150x0_0" intLanes=":150x0_1_0 :150x0_2_0 :150x0_3_0" />
<junction id=":150x150_12_0" type="internal" x="149.04" y="153.20" incLanes=":150x150_2_0 150x0-150x150_0" intLanes=":150x150_4_0 :150x150_5_0 :150x150_6_0 :150x150_7_0 :150x150_10_0 :150x150_11_0" />
<junction id=":150x150_13_0" type="internal" x="153.20" y="150.96" incLanes=":150x150_5_0 0x150-150x150_0" intLanes=":150x150_1_0 :150x150_2_0 :150x150_7_0 :150x150_8_0 :150x150_9_0 :150x150_10_0" />
<junction id=":150x150_14_0" type="internal" x="150.96" y="146.80" incLanes=":150x150_8_0 150x300-150x150_0" intLanes=":150x150_0_0 :150x150_1_0 :150x150_4_0 :150x150_5_0 :150x150_10_0 :150x150_11_0" />
<junction id=":150x150_15_0" type="internal" x="146.80" y="149.04" incLanes=":150x150_11_0 300x150-150x150_0" intLanes=":150x150_1_0 :150x150_2_0 :150x150_3_0 :150x150_4_0 :150x150_7_0 :150x150_8_0" />
<junction id=":150x300_6_0" type="internal" x="153.20" y="300.96" incLanes=":150x300_1_0 0x300-150x300_0" intLanes=":150x300_3_0 :150x300_4_0 :150x300_5_0" />
<junction id=":300x150_6_0" type="internal" x="300.96" y="146.80" incLanes=":300x150_3_0 300x300-300x150_0" intLanes=":300x150_0_0 :300x150_1_0 :300x150_5_0" />
<connection from="0x0-0x150" to="0x150-150x150" fromLane="0" toLane="0" via=":0x150_4_0" dir="r" state="M" />
<connection from="0x0-0x150" to="0x150-0x300" fromLane="0" toLane="0" via=":0x150_5_0" dir="s" state="M" />
<connection from="0x0-150x0" to="150x0-300x0" fromLane="0" toLane="0" via=":150x0_4_0" dir="s" state="M" />
<connection from="0x0-150x0" to="150x0-150x150" fromLane="0" toLane="0" via=":150x0_5_0" dir="l" state="m" />
<connection from="0x150-0x0" to="0x0-150x0" fromLane="0" toLane="0" via=":0x0_0_0" dir="l" state="M" />
<connection from="0x150-0x300" to="0x300-150x300" fromLane="0" toLane="0" via=":0x300_1_0" dir="r" state="M" />
<connection from="0x150-150x150" to="150x150-150x0" fromLane="0" toLane="0" via=":150x150_9_0" tl="150x150" linkIndex="9" dir="r" state="o" />
<connection from="0x150-150x150" to="150x150-300x150" fromLane="0" toLane="0" via=":150x150_10_0" tl="150x150" linkIndex="10" dir="s" state="o" />
<connection from="0x150-150x150" to="150x150-150x300" fromLane="0" toLane="0" via=":150x150_11_0" tl="150x150" linkIndex="11" dir="l" state="o" />
<connection from="0x300-0x150" to="0x150-0x0" fromLane="0" toLane="0" via=":0x150_0_0" dir="s" state="M" />
<connection from="0x300-0x150" to="0x150-150x150" fromLane="0" toLane="0" via=":0x150_1_0" dir="l" state="m" />
<connection from="0x300-150x300" to="150x300-150x150" fromLane="0" toLane="0" via=":150x300_4_0" dir="r" state="M" />
<connection from="0x300-150x300" to="150x300-300x300" fromLane="0" toLane="0" via=":150x300_5_0" dir="s" state="M" />
<connection from="150x0-0x0" to="0x0-0x150" fromLane="0" toLane="0" via=":0x0_1_0" dir="r" state="M" />
<connection from="150x0-150x150" to="150x150-300x150" fromLane="0" toLane="0" via=":150x150_6_0" tl="150x150" linkIndex="6" dir="r" state="O" />
<connection from="150x0-150x150" to="150x150-150x300" fromLane="0" toLane="0" via=":150x150_7_0" tl="150x150" linkIndex="7" dir="s" state="O" />
<connection from="150x0-150x150" to="150x150-0x150" fromLane="0" toLane="0" via=":150x150_8_0" tl="150x150" linkIndex="8" dir="l" state="o" />
<connection from="150x0-300x0" to="300x0-300x150" fromLane="0" toLane="0" via=":300x0_1_0" dir="l" state="M" />
<connection from="150x150-0x150" to="0x150-0x300" fromLane="0" toLane="0" via=":0x150_2_0" dir="r" state="m" />
<connection from="150x150-0x150" to="0x150-0x0" fromLane="0" toLane="0" via=":0x150_3_0" dir="l" state="m" />
<connection from="150x150-150x0" to="150x0-0x0" fromLane="0" toLane="0" via=":150x0_0_0" dir="r" state="m" />
<connection from="150x150-150x0" to="150x0-300x0" fromLane="0" toLane="0" via=":150x0_1_0" dir="l" state="m" />
<connection from="150x150-150x300" to="150x300-300x300" fromLane="0" toLane="0" via=":150x300_2_0" dir="r" state="m" />
<connection from="150x150-150x300" to="150x300-0x300" fromLane="0" toLane="0" via=":150x300_3_0" dir="l" state="m" />
<connection from="150x150-300x150" to="300x150-300x0" fromLane="0" toLane="0" via=":300x150_4_0" dir="r" state="m" />
<connection from="150x150-300x150" to="300x150-300x300" fromLane="0" toLane="0" via=":300x150_5_0" dir="l" state="m" />
<connection from="150x300-0x300" to="0x300-0x150" fromLane="0" toLane="0" via=":0x300_0_0" dir="l" state="M" />
<connection from="150x300-150x150" to="150x150-0x150" fromLane="0" toLane="0" via=":150x150_0_0" tl="150x150" linkIndex="0" dir="r" state="O" />
<connection from="150x300-150x150" to="150x150-150x0" fromLane="0" toLane="0" via=":150x150_1_0" tl="150x150" linkIndex="1" dir="s" state="O" />
<connection from="150x300-150x150" to="150x150-300x150" fromLane="0" toLane="0" via=":150x150_2_0" tl="150x150" linkIndex="2" dir="l" state="o" />
<connection from="150x300-300x300" to="300x300-300x150" fromLane="0" toLane="0" via=":300x300_1_0" dir="r" state="M" />
<connection from="300x0-150x0" to="150x0-150x150" fromLane="0" toLane="0" via=":150x0_2_0" dir="r" state="M" />
<connection from="300x0-150x0" to="150x0-0x0" fromLane="0" toLane="0" via=":150x0_3_0" dir="s" state="M" />
<connection from="300x0-300x150" to="300x150-300x300" fromLane="0" toLane="0" via=":300x150_2_0" dir="s" state="M" />
<connection from="300x0-300x150" to="300x150-150x150" fromLane="0" toLane="0" via=":300x150_3_0" dir="l" state="m" />
<connection from="300x150-150x150" to="150x150-150x300" fromLane="0" toLane="0" via=":150x150_3_0" tl="150x150" linkIndex="3" dir="r" state="o" />
<connection from="300x150-150x150" to="150x150-0x150" fromLane="0" toLane="0" via=":150x150_4_0" tl="150x150" linkIndex="4" dir="s" state="o" />
<connection from="300x150-150x150" to="150x150-150x0" fromLane="0" toLane="0" via=":150x150_5_0" tl="150x150" linkIndex="5" dir="l" state="o" />
<connection from="300x150-300x0" to="300x0-150x0" fromLane="0" toLane="0" via=":300x0_0_0" dir="r" state="M" />
<connection from="300x150-300x300" to="300x300-150x300" fromLane="0" toLane="0" via=":300x300_0_0" dir="l" state="M" />
<connection from="300x300-150x300" to="150x300-0x300" fromLane="0" toLane="0" via=":150x300_0_0" dir="s" state="M" />
<connection from="300x300-150x300" to="150x300-150x150" fromLane="0" toLane="0" via=":150x300_1_0" dir="l" state="m" />
<connection from="300x300-300x150" to="300x150-150x150" fromLane="0" toLane="0" via=":300x150_0_0" dir="r" state="M" />
<connection from="300x300-300x150" to="300x150-300x0" fromLane="0" toLane="0" via=":300x150_1_0" dir="s" state="M" />
<connection from=":0x0_0" to="0x0-150x0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":0x0_1" to="0x0-0x150" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":0x150_0" to="0x150-0x0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":0x150_1" to="0x150-150x150" fromLane="0" toLane="0" via=":0x150_6_0" dir="l" state="m" />
<connection from=":0x150_6" to="0x150-150x150" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":0x150_2" to="0x150-0x300" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":0x150_3" to="0x150-0x0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":0x150_4" to="0x150-150x150" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":0x150_5" to="0x150-0x300" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":0x300_0" to="0x300-0x150" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":0x300_1" to="0x300-150x300" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x0_0" to="150x0-0x0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x0_1" to="150x0-300x0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":150x0_2" to="150x0-150x150" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x0_3" to="150x0-0x0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":150x0_4" to="150x0-300x0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":150x0_5" to="150x0-150x150" fromLane="0" toLane="0" via=":150x0_6_0" dir="l" state="m" />
<connection from=":150x0_6" to="150x0-150x150" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":150x150_0" to="150x150-0x150" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x150_1" to="150x150-150x0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":150x150_2" to="150x150-300x150" fromLane="0" toLane="0" via=":150x150_12_0" dir="l" state="m" />
<connection from=":150x150_12" to="150x150-300x150" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":150x150_3" to="150x150-150x300" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x150_4" to="150x150-0x150" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":150x150_5" to="150x150-150x0" fromLane="0" toLane="0" via=":150x150_13_0" dir="l" state="m" />
<connection from=":150x150_13" to="150x150-150x0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":150x150_6" to="150x150-300x150" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x150_7" to="150x150-150x300" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":150x150_8" to="150x150-0x150" fromLane="0" toLane="0" via=":150x150_14_0" dir="l" state="m" />
<connection from=":150x150_14" to="150x150-0x150" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":150x150_9" to="150x150-150x0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x150_10" to="150x150-300x150" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":150x150_11" to="150x150-150x300" fromLane="0" toLane="0" via=":150x150_15_0" dir="l" state="m" />
<connection from=":150x150_15" to="150x150-150x300" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":150x300_0" to="150x300-0x300" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":150x300_1" to="150x300-150x150" fromLane="0" toLane="0" via=":150x300_6_0" dir="l" state="m" />
<connection from=":150x300_6" to="150x300-150x150" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":150x300_2" to="150x300-300x300" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x300_3" to="150x300-0x300" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":150x300_4" to="150x300-150x150" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":150x300_5" to="150x300-300x300" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":300x0_0" to="300x0-150x0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":300x0_1" to="300x0-300x150" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":300x150_0" to="300x150-150x150" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":300x150_1" to="300x150-300x0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":300x150_2" to="300x150-300x300" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":300x150_3" to="300x150-150x150" fromLane="0" toLane="0" via=":300x150_6_0" dir="l" state="m" />
<connection from=":300x150_6" to="300x150-150x150" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":300x150_4" to="300x150-300x0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":300x150_5" to="300x150-300x300" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":300x300_0" to="300x300-150x300" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":300x300_1" to="300x300-300x150" fromLane="0" toLane="0" dir="r" state="M" />
</net>
