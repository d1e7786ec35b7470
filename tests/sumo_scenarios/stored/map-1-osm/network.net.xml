<?xml version="1.0" encoding="UTF-8"?>
<net version="1.20" junctionCornerDetail="5" limitTurnSpeed="5.50" avoidOverlap="0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/net_file.xsd">
<location netOffset="-611276.39,-55273.51" convBoundary="0.00,0.00,500.83,331.69" origBoundary="10.000000,0.500000,10.004500,0.503000" projParameter="+proj=utm +zone=32 +ellps=WGS84 +datum=WGS84 +units=m +no_defs" />
<type id="highway.residential" priority="3" numLanes="1" speed="13.89" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" oneway="0" />
<type id="highway.secondary" priority="11" numLanes="1" speed="13.89" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" oneway="0" />
<type id="highway.tertiary" priority="10" numLanes="1" speed="13.89" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" oneway="0" />
<edge id=":11_0" function="internal"><lane id=":11_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="118.54,1.62 116.09,1.97 114.34,3.02 113.29,4.77 112.94,7.22" /></edge>
<edge id=":11_1" function="internal"><lane id=":11_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="118.54,1.62 104.14,1.62" /></edge>
<edge id=":11_2" function="internal"><lane id=":11_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="104.14,-1.58 118.54,-1.58" /></edge>
<edge id=":11_3" function="internal"><lane id=":11_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="104.14,-1.58 107.99,-1.03 110.74,0.62 112.39,3.37 112.94,7.22" /></edge>
<edge id=":11_4" function="internal"><lane id=":11_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="109.74,7.22 109.39,4.77 108.34,3.02 106.59,1.97 104.14,1.62" /></edge>
<edge id=":11_5" function="internal"><lane id=":11_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="109.74,7.22 110.29,3.37 111.94,0.62 114.69,-1.03 118.54,-1.58" /></edge>
<edge id=":12_0" function="internal"><lane id=":12_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="229.83,1.63 227.38,1.98 225.63,3.03 224.58,4.78 224.23,7.23" /></edge>
<edge id=":12_1" function="internal"><lane id=":12_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="229.83,1.63 215.43,1.63" /></edge>
<edge id=":12_2" function="internal"><lane id=":12_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="215.43,-1.57 229.83,-1.57" /></edge>
<edge id=":12_3" function="internal"><lane id=":12_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="215.43,-1.57 219.28,-1.02 219.43,-0.93" /></edge>
<edge id=":12_6" function="internal"><lane id=":12_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="219.43,-0.93 222.03,0.63 223.68,3.38 224.23,7.23" /></edge>
<edge id=":12_4" function="internal"><lane id=":12_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="221.03,7.23 220.68,4.78 219.63,3.03 217.88,1.98 215.43,1.63" /></edge>
<edge id=":12_5" function="internal"><lane id=":12_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="221.03,7.23 221.58,3.38 223.23,0.63 225.98,-1.02 229.83,-1.57" /></edge>
<edge id=":20_0" function="internal"><lane id=":20_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="7.23,112.15 4.78,112.50 3.03,113.55 1.98,115.30 1.63,117.75" /></edge>
<edge id=":20_1" function="internal"><lane id=":20_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="7.23,112.15 3.38,111.60 0.63,109.95 -1.02,107.20 -1.57,103.35" /></edge>
<edge id=":20_2" function="internal"><lane id=":20_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="1.63,103.35 1.98,105.80 3.03,107.55 4.78,108.60 7.23,108.95" /></edge>
<edge id=":20_3" function="internal"><lane id=":20_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="1.63,103.35 1.63,117.75" /></edge>
<edge id=":20_4" function="internal"><lane id=":20_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="-1.57,117.75 -1.57,103.35" /></edge>
<edge id=":20_5" function="internal"><lane id=":20_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="-1.57,117.75 -1.02,113.90 0.63,111.15 3.38,109.50 7.23,108.95" /></edge>
<edge id=":206_0" function="internal"><lane id=":206_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="3.65" length="4.67" shape="500.83,109.02 502.03,109.82 502.43,110.62 502.03,111.42 500.83,112.22" /></edge>
<edge id=":21_0" function="internal"><lane id=":21_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="118.52,112.16 116.07,112.51 114.32,113.56 113.27,115.31 112.92,117.76" /></edge>
<edge id=":21_1" function="internal"><lane id=":21_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="118.52,112.16 104.12,112.16" /></edge>
<edge id=":21_2" function="internal"><lane id=":21_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="118.52,112.16 114.67,111.61 114.52,111.52" /></edge>
<edge id=":21_11" function="internal"><lane id=":21_11_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="114.52,111.52 111.92,109.96 110.27,107.21 109.72,103.36" /></edge>
<edge id=":21_3" function="internal"><lane id=":21_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="112.92,103.36 113.27,105.81 114.32,107.56 116.07,108.61 118.52,108.96" /></edge>
<edge id=":21_4" function="internal"><lane id=":21_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="112.92,103.36 112.92,117.76" /></edge>
<edge id=":21_5" function="internal"><lane id=":21_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="112.92,103.36 112.37,107.21 112.28,107.36" /></edge>
<edge id=":21_12" function="internal"><lane id=":21_12_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="112.28,107.36 110.72,109.96 107.97,111.61 104.12,112.16" /></edge>
<edge id=":21_6" function="internal"><lane id=":21_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="104.12,108.96 106.57,108.61 108.32,107.56 109.37,105.81 109.72,103.36" /></edge>
<edge id=":21_7" function="internal"><lane id=":21_7_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="104.12,108.96 118.52,108.96" /></edge>
<edge id=":21_8" function="internal"><lane id=":21_8_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="109.72,117.76 109.37,115.31 108.32,113.56 106.57,112.51 104.12,112.16" /></edge>
<edge id=":21_9" function="internal"><lane id=":21_9_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="109.72,117.76 109.72,103.36" /></edge>
<edge id=":21_10" function="internal"><lane id=":21_10_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="109.72,117.76 110.27,113.91 110.36,113.76" /></edge>
<edge id=":21_13" function="internal"><lane id=":21_13_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="110.36,113.76 111.92,111.16 114.67,109.51 118.52,108.96" /></edge>
<edge id=":22_0" function="internal"><lane id=":22_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="229.81,112.18 227.36,112.53 225.61,113.58 224.56,115.33 224.21,117.78" /></edge>
<edge id=":22_1" function="internal"><lane id=":22_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="229.81,112.18 215.41,112.18" /></edge>
<edge id=":22_2" function="internal"><lane id=":22_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="229.81,112.18 225.96,111.63 225.81,111.54" /></edge>
<edge id=":22_12" function="internal"><lane id=":22_12_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="225.81,111.54 223.21,109.98 221.56,107.23 221.01,103.38" /></edge>
<edge id=":22_3" function="internal"><lane id=":22_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="224.21,103.38 224.56,105.83 225.61,107.58 227.36,108.63 229.81,108.98" /></edge>
<edge id=":22_4" function="internal"><lane id=":22_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="224.21,103.38 224.21,117.78" /></edge>
<edge id=":22_5" function="internal"><lane id=":22_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="224.21,103.38 223.66,107.23 222.01,109.98 219.26,111.63 215.41,112.18" /></edge>
<edge id=":22_6" function="internal"><lane id=":22_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="215.41,108.98 217.86,108.63 219.61,107.58 220.66,105.83 221.01,103.38" /></edge>
<edge id=":22_7" function="internal"><lane id=":22_7_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="215.41,108.98 229.81,108.98" /></edge>
<edge id=":22_8" function="internal"><lane id=":22_8_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="215.41,108.98 219.26,109.53 219.41,109.62" /></edge>
<edge id=":22_13" function="internal"><lane id=":22_13_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="219.41,109.62 222.01,111.18 223.66,113.93 224.21,117.78" /></edge>
<edge id=":22_9" function="internal"><lane id=":22_9_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="221.01,117.78 220.66,115.33 219.61,113.58 217.86,112.53 215.41,112.18" /></edge>
<edge id=":22_10" function="internal"><lane id=":22_10_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="221.01,117.78 221.01,103.38" /></edge>
<edge id=":22_11" function="internal"><lane id=":22_11_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="221.01,117.78 221.56,113.93 223.21,111.18 225.96,109.53 229.81,108.98" /></edge>
<edge id=":23_0" function="internal"><lane id=":23_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="341.10,112.20 338.65,112.55 336.90,113.60 335.85,115.35 335.50,117.80" /></edge>
<edge id=":23_1" function="internal"><lane id=":23_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="341.10,112.20 326.70,112.20" /></edge>
<edge id=":23_2" function="internal"><lane id=":23_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="341.10,112.20 337.25,111.65 337.10,111.56" /></edge>
<edge id=":23_12" function="internal"><lane id=":23_12_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="337.10,111.56 334.50,110.00 332.85,107.25 332.30,103.40" /></edge>
<edge id=":23_3" function="internal"><lane id=":23_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="335.50,103.40 335.85,105.85 336.90,107.60 338.65,108.65 341.10,109.00" /></edge>
<edge id=":23_4" function="internal"><lane id=":23_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="335.50,103.40 335.50,117.80" /></edge>
<edge id=":23_5" function="internal"><lane id=":23_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="335.50,103.40 334.95,107.25 333.30,110.00 330.55,111.65 326.70,112.20" /></edge>
<edge id=":23_6" function="internal"><lane id=":23_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="326.70,109.00 329.15,108.65 330.90,107.60 331.95,105.85 332.30,103.40" /></edge>
<edge id=":23_7" function="internal"><lane id=":23_7_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="326.70,109.00 341.10,109.00" /></edge>
<edge id=":23_8" function="internal"><lane id=":23_8_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="326.70,109.00 330.55,109.55 330.70,109.64" /></edge>
<edge id=":23_13" function="internal"><lane id=":23_13_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="330.70,109.64 333.30,111.20 334.95,113.95 335.50,117.80" /></edge>
<edge id=":23_9" function="internal"><lane id=":23_9_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="332.30,117.80 331.95,115.35 330.90,113.60 329.15,112.55 326.70,112.20" /></edge>
<edge id=":23_10" function="internal"><lane id=":23_10_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="332.30,117.80 332.30,103.40" /></edge>
<edge id=":23_11" function="internal"><lane id=":23_11_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="332.30,117.80 332.85,113.95 334.50,111.20 337.25,109.55 341.10,109.00" /></edge>
<edge id=":30_0" function="internal"><lane id=":30_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="7.22,222.69 4.77,223.04 3.02,224.09 1.97,225.84 1.62,228.29" /></edge>
<edge id=":30_1" function="internal"><lane id=":30_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="7.22,222.69 3.37,222.14 0.62,220.49 -1.03,217.74 -1.58,213.89" /></edge>
<edge id=":30_2" function="internal"><lane id=":30_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="1.62,213.89 1.97,216.34 3.02,218.09 4.77,219.14 7.22,219.49" /></edge>
<edge id=":30_3" function="internal"><lane id=":30_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="1.62,213.89 1.62,228.29" /></edge>
<edge id=":30_4" function="internal"><lane id=":30_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="-1.58,228.29 -1.58,213.89" /></edge>
<edge id=":30_5" function="internal"><lane id=":30_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="-1.58,228.29 -1.03,224.44 -0.94,224.29" /></edge>
<edge id=":30_6" function="internal"><lane id=":30_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="-0.94,224.29 0.62,221.69 3.37,220.04 7.22,219.49" /></edge>
<edge id=":31_0" function="internal"><lane id=":31_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="118.50,222.71 116.05,223.06 114.30,224.11 113.25,225.86 112.90,228.31" /></edge>
<edge id=":31_1" function="internal"><lane id=":31_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="14.40" shape="118.50,222.71 104.10,222.71" /></edge>
<edge id=":31_2" function="internal"><lane id=":31_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="118.50,222.71 114.65,222.16 111.90,220.51 110.25,217.76 109.70,213.91" /></edge>
<edge id=":31_3" function="internal"><lane id=":31_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="112.90,213.91 113.25,216.36 114.30,218.11 116.05,219.16 118.50,219.51" /></edge>
<edge id=":31_4" function="internal"><lane id=":31_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="112.90,213.91 112.90,228.31" /></edge>
<edge id=":31_5" function="internal"><lane id=":31_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="112.90,213.91 112.35,217.76 112.26,217.91" /></edge>
<edge id=":31_12" function="internal"><lane id=":31_12_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="112.26,217.91 110.70,220.51 107.95,222.16 104.10,222.71" /></edge>
<edge id=":31_6" function="internal"><lane id=":31_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="104.10,219.51 106.55,219.16 108.30,218.11 109.35,216.36 109.70,213.91" /></edge>
<edge id=":31_7" function="internal"><lane id=":31_7_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="14.40" shape="104.10,219.51 118.50,219.51" /></edge>
<edge id=":31_8" function="internal"><lane id=":31_8_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="104.10,219.51 107.95,220.06 110.70,221.71 112.35,224.46 112.90,228.31" /></edge>
<edge id=":31_9" function="internal"><lane id=":31_9_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="109.70,228.31 109.35,225.86 108.30,224.11 106.55,223.06 104.10,222.71" /></edge>
<edge id=":31_10" function="internal"><lane id=":31_10_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="109.70,228.31 109.70,213.91" /></edge>
<edge id=":31_11" function="internal"><lane id=":31_11_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="109.70,228.31 110.25,224.46 110.34,224.31" /></edge>
<edge id=":31_13" function="internal"><lane id=":31_13_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="110.34,224.31 111.90,221.71 114.65,220.06 118.50,219.51" /></edge>
<edge id=":32_0" function="internal"><lane id=":32_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="229.79,222.73 227.34,223.08 225.59,224.13 224.54,225.88 224.19,228.33" /></edge>
<edge id=":32_1" function="internal"><lane id=":32_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="14.40" shape="229.79,222.73 215.39,222.73" /></edge>
<edge id=":32_2" function="internal"><lane id=":32_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="229.79,222.73 225.94,222.18 223.19,220.53 221.54,217.78 220.99,213.93" /></edge>
<edge id=":32_3" function="internal"><lane id=":32_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="224.19,213.93 224.54,216.38 225.59,218.13 227.34,219.18 229.79,219.53" /></edge>
<edge id=":32_4" function="internal"><lane id=":32_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="224.19,213.93 224.19,228.33" /></edge>
<edge id=":32_5" function="internal"><lane id=":32_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="224.19,213.93 223.64,217.78 223.55,217.93" /></edge>
<edge id=":32_12" function="internal"><lane id=":32_12_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="223.55,217.93 221.99,220.53 219.24,222.18 215.39,222.73" /></edge>
<edge id=":32_6" function="internal"><lane id=":32_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="215.39,219.53 217.84,219.18 219.59,218.13 220.64,216.38 220.99,213.93" /></edge>
<edge id=":32_7" function="internal"><lane id=":32_7_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="14.40" shape="215.39,219.53 229.79,219.53" /></edge>
<edge id=":32_8" function="internal"><lane id=":32_8_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="215.39,219.53 219.24,220.08 221.99,221.73 223.64,224.48 224.19,228.33" /></edge>
<edge id=":32_9" function="internal"><lane id=":32_9_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="220.99,228.33 220.64,225.88 219.59,224.13 217.84,223.08 215.39,222.73" /></edge>
<edge id=":32_10" function="internal"><lane id=":32_10_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="220.99,228.33 220.99,213.93" /></edge>
<edge id=":32_11" function="internal"><lane id=":32_11_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="220.99,228.33 221.54,224.48 221.63,224.33" /></edge>
<edge id=":32_13" function="internal"><lane id=":32_13_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="221.63,224.33 223.19,221.73 225.94,220.08 229.79,219.53" /></edge>
<edge id=":33_0" function="internal"><lane id=":33_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="335.48,213.95 335.48,228.35" /></edge>
<edge id=":33_1" function="internal"><lane id=":33_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="335.48,213.95 334.93,217.80 334.84,217.95" /></edge>
<edge id=":33_6" function="internal"><lane id=":33_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="334.84,217.95 333.28,220.55 330.53,222.20 326.68,222.75" /></edge>
<edge id=":33_2" function="internal"><lane id=":33_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="326.68,219.55 329.13,219.20 330.88,218.15 331.93,216.40 332.28,213.95" /></edge>
<edge id=":33_3" function="internal"><lane id=":33_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="326.68,219.55 330.53,220.10 333.28,221.75 334.93,224.50 335.48,228.35" /></edge>
<edge id=":33_4" function="internal"><lane id=":33_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="332.28,228.35 331.93,225.90 330.88,224.15 329.13,223.10 326.68,222.75" /></edge>
<edge id=":33_5" function="internal"><lane id=":33_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="332.28,228.35 332.28,213.95" /></edge>
<edge id=":41_0" function="internal"><lane id=":41_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="118.49,333.26 104.09,333.26" /></edge>
<edge id=":41_1" function="internal"><lane id=":41_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="118.49,333.26 114.64,332.71 111.89,331.06 110.24,328.31 109.69,324.46" /></edge>
<edge id=":41_2" function="internal"><lane id=":41_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="112.89,324.46 113.24,326.91 114.29,328.66 116.04,329.71 118.49,330.06" /></edge>
<edge id=":41_3" function="internal"><lane id=":41_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="112.89,324.46 112.34,328.31 110.69,331.06 107.94,332.71 104.09,333.26" /></edge>
<edge id=":41_4" function="internal"><lane id=":41_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="104.09,330.06 106.54,329.71 108.29,328.66 109.34,326.91 109.69,324.46" /></edge>
<edge id=":41_5" function="internal"><lane id=":41_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="104.09,330.06 118.49,330.06" /></edge>
<edge id=":42_0" function="internal"><lane id=":42_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="229.78,333.28 215.38,333.28" /></edge>
<edge id=":42_1" function="internal"><lane id=":42_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="4.07" shape="229.78,333.28 225.93,332.73 225.78,332.64" /></edge>
<edge id=":42_6" function="internal"><lane id=":42_6_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="10.13" shape="225.78,332.64 223.18,331.08 221.53,328.33 220.98,324.48" /></edge>
<edge id=":42_2" function="internal"><lane id=":42_2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="224.18,324.48 224.53,326.93 225.58,328.68 227.33,329.73 229.78,330.08" /></edge>
<edge id=":42_3" function="internal"><lane id=":42_3_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.00" length="14.19" shape="224.18,324.48 223.63,328.33 221.98,331.08 219.23,332.73 215.38,333.28" /></edge>
<edge id=":42_4" function="internal"><lane id=":42_4_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.51" length="9.03" shape="215.38,330.08 217.83,329.73 219.58,328.68 220.63,326.93 220.98,324.48" /></edge>
<edge id=":42_5" function="internal"><lane id=":42_5_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="14.40" shape="215.38,330.08 229.78,330.08" /></edge>
<edge id=":43_0" function="internal"><lane id=":43_0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="6.08" length="7.74" shape="335.46,328.49 335.16,330.59 334.26,332.09 332.76,332.99 330.66,333.29" /></edge>
<edge id=":43_1" function="internal"><lane id=":43_1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="3.90" length="2.58" shape="330.66,330.09 331.36,329.99 331.86,329.69 332.16,329.19 332.26,328.49" /></edge>
<edge id="-101#0" from="11" to="20" priority="3" type="highway.residential" shape="111.34,0.02 0.05,0.00 0.03,110.55"><lane id="-101#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="204.24" shape="104.14,1.62 1.65,1.60 1.63,103.35" /></edge>
<edge id="-101#1" from="12" to="11" priority="3" type="highway.residential"><lane id="-101#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="215.43,1.63 118.54,1.62" /></edge>
<edge id="-102" from="21" to="20" priority="11" type="highway.secondary"><lane id="-102_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="104.12,112.16 7.23,112.15" /></edge>
<edge id="-103#0" from="22" to="21" priority="11" type="highway.secondary"><lane id="-103#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="215.41,112.18 118.52,112.16" /></edge>
<edge id="-103#1" from="23" to="22" priority="11" type="highway.secondary"><lane id="-103#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="326.70,112.20 229.81,112.18" /></edge>
<edge id="-103#2" from="206" to="23" priority="11" type="highway.secondary"><lane id="-103#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="159.73" shape="500.83,112.22 341.10,112.20" /></edge>
<edge id="-104#0" from="31" to="30" priority="3" type="highway.residential"><lane id="-104#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="96.88" shape="104.10,222.71 7.22,222.69" /></edge>
<edge id="-104#1" from="32" to="31" priority="3" type="highway.residential"><lane id="-104#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="96.89" shape="215.39,222.73 118.50,222.71" /></edge>
<edge id="-104#2" from="33" to="32" priority="3" type="highway.residential"><lane id="-104#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="96.89" shape="326.68,222.75 229.79,222.73" /></edge>
<edge id="-105#0" from="41" to="30" priority="3" type="highway.residential" shape="111.29,331.66 0.00,331.64 0.02,221.09"><lane id="-105#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="210.64" shape="104.09,333.26 -1.60,333.24 -1.58,228.29" /></edge>
<edge id="-105#1" from="42" to="41" priority="3" type="highway.residential"><lane id="-105#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="215.38,333.28 118.49,333.26" /></edge>
<edge id="-105#2" from="43" to="42" priority="3" type="highway.residential"><lane id="-105#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="100.88" shape="330.66,333.29 229.78,333.28" /></edge>
<edge id="-111#0" from="20" to="11" priority="3" type="highway.residential" shape="0.03,110.55 0.05,0.00 111.34,0.02"><lane id="-111#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="210.64" shape="-1.57,103.35 -1.55,-1.60 104.14,-1.58" /></edge>
<edge id="-111#1" from="30" to="20" priority="3" type="highway.residential"><lane id="-111#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.14" shape="-1.58,213.89 -1.57,117.75" /></edge>
<edge id="-112" from="21" to="11" priority="10" type="highway.tertiary"><lane id="-112_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.14" shape="109.72,103.36 109.74,7.22" /></edge>
<edge id="-113#0" from="31" to="21" priority="10" type="highway.tertiary"><lane id="-113#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="109.70,213.91 109.72,117.76" /></edge>
<edge id="-113#1" from="41" to="31" priority="10" type="highway.tertiary"><lane id="-113#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="109.69,324.46 109.70,228.31" /></edge>
<edge id="-114#0" from="22" to="12" priority="3" type="highway.residential"><lane id="-114#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="221.01,103.38 221.03,7.23" /></edge>
<edge id="-114#1" from="32" to="22" priority="3" type="highway.residential"><lane id="-114#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="220.99,213.93 221.01,117.78" /></edge>
<edge id="-114#2" from="42" to="32" priority="3" type="highway.residential"><lane id="-114#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="220.98,324.48 220.99,228.33" /></edge>
<edge id="-115#0" from="23" to="12" priority="3" type="highway.residential" shape="333.90,110.60 333.91,0.05 222.63,0.03"><lane id="-115#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="204.23" shape="332.30,103.40 332.31,1.65 229.83,1.63" /></edge>
<edge id="-115#1" from="33" to="23" priority="3" type="highway.residential"><lane id="-115#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="332.28,213.95 332.30,117.80" /></edge>
<edge id="-115#2" from="43" to="33" priority="3" type="highway.residential"><lane id="-115#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="100.14" shape="332.26,328.49 332.28,228.35" /></edge>
<edge id="101#1" from="11" to="12" priority="3" type="highway.residential"><lane id="101#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="118.54,-1.58 215.43,-1.57" /></edge>
<edge id="101#2" from="12" to="23" priority="3" type="highway.residential" shape="222.63,0.03 333.91,0.05 333.90,110.60"><lane id="101#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="210.63" shape="229.83,-1.57 335.51,-1.55 335.50,103.40" /></edge>
<edge id="102" from="20" to="21" priority="11" type="highway.secondary"><lane id="102_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="7.23,108.95 104.12,108.96" /></edge>
<edge id="103#0" from="21" to="22" priority="11" type="highway.secondary"><lane id="103#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="118.52,108.96 215.41,108.98" /></edge>
<edge id="103#1" from="22" to="23" priority="11" type="highway.secondary"><lane id="103#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="229.81,108.98 326.70,109.00" /></edge>
<edge id="103#2" from="23" to="206" priority="11" type="highway.secondary"><lane id="103#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="159.73" shape="341.10,109.00 500.83,109.02" /></edge>
<edge id="104#0" from="30" to="31" priority="3" type="highway.residential"><lane id="104#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="96.88" shape="7.22,219.49 104.10,219.51" /></edge>
<edge id="104#1" from="31" to="32" priority="3" type="highway.residential"><lane id="104#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="96.89" shape="118.50,219.51 215.39,219.53" /></edge>
<edge id="104#2" from="32" to="33" priority="3" type="highway.residential"><lane id="104#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="8.33" length="96.89" shape="229.79,219.53 326.68,219.55" /></edge>
<edge id="105#1" from="41" to="42" priority="3" type="highway.residential"><lane id="105#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.89" shape="118.49,330.06 215.38,330.08" /></edge>
<edge id="105#2" from="42" to="43" priority="3" type="highway.residential"><lane id="105#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="100.88" shape="229.78,330.08 330.66,330.09" /></edge>
<edge id="111#1" from="20" to="30" priority="3" type="highway.residential"><lane id="111#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.14" shape="1.63,117.75 1.62,213.89" /></edge>
<edge id="111#2" from="30" to="41" priority="3" type="highway.residential" shape="0.02,221.09 0.00,331.64 111.29,331.66"><lane id="111#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="204.24" shape="1.62,228.29 1.60,330.04 104.09,330.06" /></edge>
<edge id="112" from="11" to="21" priority="10" type="highway.tertiary"><lane id="112_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.14" shape="112.94,7.22 112.92,103.36" /></edge>
<edge id="113#0" from="21" to="31" priority="10" type="highway.tertiary"><lane id="113#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="112.92,117.76 112.90,213.91" /></edge>
<edge id="113#1" from="31" to="41" priority="10" type="highway.tertiary"><lane id="113#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="112.90,228.31 112.89,324.46" /></edge>
<edge id="114#0" from="12" to="22" priority="3" type="highway.residential"><lane id="114#0_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="224.23,7.23 224.21,103.38" /></edge>
<edge id="114#1" from="22" to="32" priority="3" type="highway.residential"><lane id="114#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="224.21,117.78 224.19,213.93" /></edge>
<edge id="114#2" from="32" to="42" priority="3" type="highway.residential"><lane id="114#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="224.19,228.33 224.18,324.48" /></edge>
<edge id="115#1" from="23" to="33" priority="3" type="highway.residential"><lane id="115#1_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="96.15" shape="335.50,117.80 335.48,213.95" /></edge>
<edge id="115#2" from="33" to="43" priority="3" type="highway.residential"><lane id="115#2_0" index="0" disallow="tram rail_urban rail rail_electric rail_fast ship container cable_car subway aircraft wheelchair scooter drone" speed="13.89" length="100.14" shape="335.48,228.35 335.46,328.49" /></edge>
<tlLogic id="21" type="static" programID="0" offset="0"><phase duration="42" state="GGgrrrGGrrr" /><phase duration="3" state="yyyrrryyrrr" /><phase duration="42" state="rrrGGgrrGGg" /><phase duration="3" state="rrryyyrryyy" /></tlLogic>
<junction id="11" type="priority" x="111.34" y="0.02" incLanes="-101#1_0 -111#0_0 -112_0" intLanes=":11_0_0 :11_1_0 :11_2_0 :11_3_0 :11_4_0 :11_5_0" shape="118.54,3.22 118.54,-3.18 104.14,-3.18 104.14,3.22 106.36,3.66 107.14,4.22 107.69,5.00 108.03,6.00 108.14,7.22 114.54,7.22 114.98,5.00 115.54,4.22 116.32,3.66 117.32,3.33"><request index="0" response="000000" foes="001000" cont="0" /><request index="1" response="110000" foes="111000" cont="0" /><request index="2" response="100000" foes="100000" cont="0" /><request index="3" response="100011" foes="100011" cont="0" /><request index="4" response="000000" foes="000010" cont="0" /><request index="5" response="000000" foes="001110" cont="0" /></junction>
<junction id="12" type="priority" x="222.63" y="0.03" incLanes="-115#0_0 101#1_0 -114#0_0" intLanes=":12_0_0 :12_1_0 :12_2_0 :12_6_0 :12_4_0 :12_5_0" shape="229.83,3.23 229.83,-3.17 215.43,-3.17 215.43,3.23 217.65,3.67 218.43,4.23 218.98,5.01 219.32,6.01 219.43,7.23 225.83,7.23 226.27,5.01 226.83,4.23 227.61,3.68 228.61,3.34"><request index="0" response="000000" foes="001000" cont="0" /><request index="1" response="000000" foes="111000" cont="0" /><request index="2" response="000000" foes="100000" cont="0" /><request index="3" response="000011" foes="100011" cont="1" /><request index="4" response="000010" foes="000010" cont="0" /><request index="5" response="001110" foes="001110" cont="0" /></junction>
<junction id="20" type="priority" x="0.03" y="110.55" incLanes="-102_0 -101#0_0 -111#1_0" intLanes=":20_0_0 :20_1_0 :20_2_0 :20_3_0 :20_4_0 :20_5_0" shape="7.23,113.75 7.23,107.35 5.01,106.91 4.23,106.35 3.68,105.57 3.34,104.57 3.23,103.35 -3.17,103.35 -3.17,117.75 3.23,117.75 3.67,115.53 4.23,114.75 5.01,114.19 6.01,113.86"><request index="0" response="000000" foes="001000" cont="0" /><request index="1" response="000000" foes="111000" cont="0" /><request index="2" response="000000" foes="100000" cont="0" /><request index="3" response="000011" foes="100011" cont="0" /><request index="4" response="000010" foes="000010" cont="0" /><request index="5" response="001110" foes="001110" cont="0" /></junction>
<junction id="206" type="priority" x="500.83" y="110.62" incLanes="103#2_0" intLanes=":206_0_0" shape="500.83,110.62 500.83,107.42 500.83,110.62"><request index="0" response="0" foes="0" cont="0" /></junction>
<junction id="21" type="traffic_light" x="111.32" y="110.56" incLanes="-103#0_0 112_0 102_0 -113#0_0" intLanes=":21_0_0 :21_1_0 :21_11_0 :21_3_0 :21_4_0 :21_12_0 :21_6_0 :21_7_0 :21_8_0 :21_9_0 :21_13_0" shape="118.52,113.76 118.52,107.36 116.30,106.92 115.52,106.36 114.97,105.58 114.63,104.58 114.52,103.36 108.12,103.36 107.68,105.58 107.12,106.36 106.34,106.92 105.34,107.25 104.12,107.36 104.12,113.76 106.34,114.20 107.12,114.76 107.67,115.54 108.01,116.54 108.12,117.76 114.52,117.76 114.96,115.54 115.52,114.76 116.30,114.21 117.30,113.87"><request index="0" response="00000000000" foes="00000010000" cont="0" /><request index="1" response="10000100000" foes="11100110000" cont="0" /><request index="2" response="10011100000" foes="11011110000" cont="1" /><request index="3" response="00010000000" foes="10010000000" cont="0" /><request index="4" response="00010000111" foes="10010000111" cont="0" /><request index="5" response="01110000110" foes="11110000110" cont="1" /><request index="6" response="00000000000" foes="01000000100" cont="0" /><request index="7" response="10000100000" foes="11000111100" cont="0" /><request index="8" response="00000000010" foes="00000100010" cont="0" /><request index="9" response="00011000110" foes="00011100110" cont="0" /><request index="10" response="00010111110" foes="00010111110" cont="1" /></junction>
<junction id="22" type="priority" x="222.61" y="110.58" incLanes="-103#1_0 114#0_0 103#0_0 -114#1_0" intLanes=":22_0_0 :22_1_0 :22_12_0 :22_3_0 :22_4_0 :22_5_0 :22_6_0 :22_7_0 :22_13_0 :22_9_0 :22_10_0 :22_11_0" shape="229.81,113.78 229.81,107.38 227.59,106.94 226.81,106.38 226.26,105.60 225.92,104.60 225.81,103.38 219.41,103.38 218.97,105.60 218.41,106.38 217.63,106.93 216.63,107.27 215.41,107.38 215.41,113.78 217.63,114.22 218.41,114.78 218.96,115.56 219.30,116.56 219.41,117.78 225.81,117.78 226.25,115.56 226.81,114.78 227.59,114.23 228.59,113.89"><request index="0" response="000000000000" foes="000100010000" cont="0" /><request index="1" response="000000000000" foes="111100110000" cont="0" /><request index="2" response="000111000000" foes="110111110000" cont="1" /><request index="3" response="000010000000" foes="100010000000" cont="0" /><request index="4" response="000110000111" foes="100110000111" cont="0" /><request index="5" response="011110000110" foes="111110000110" cont="0" /><request index="6" response="000000000000" foes="010000000100" cont="0" /><request index="7" response="000000000000" foes="110000111100" cont="0" /><request index="8" response="000000000011" foes="110000110111" cont="1" /><request index="9" response="000000000010" foes="000000100010" cont="0" /><request index="10" response="000111000110" foes="000111100110" cont="0" /><request index="11" response="000110111110" foes="000110111110" cont="0" /></junction>
<junction id="23" type="priority" x="333.90" y="110.60" incLanes="-103#2_0 101#2_0 103#1_0 -115#1_0" intLanes=":23_0_0 :23_1_0 :23_12_0 :23_3_0 :23_4_0 :23_5_0 :23_6_0 :23_7_0 :23_13_0 :23_9_0 :23_10_0 :23_11_0" shape="341.10,113.80 341.10,107.40 338.88,106.96 338.10,106.40 337.54,105.62 337.21,104.62 337.10,103.40 330.70,103.40 330.26,105.62 329.70,106.40 328.92,106.95 327.92,107.29 326.70,107.40 326.70,113.80 328.92,114.24 329.70,114.80 330.25,115.58 330.59,116.58 330.70,117.80 337.10,117.80 337.54,115.58 338.10,114.80 338.88,114.25 339.88,113.91"><request index="0" response="000000000000" foes="000100010000" cont="0" /><request index="1" response="000000000000" foes="111100110000" cont="0" /><request index="2" response="000111000000" foes="110111110000" cont="1" /><request index="3" response="000010000000" foes="100010000000" cont="0" /><request index="4" response="000110000111" foes="100110000111" cont="0" /><request index="5" response="011110000110" foes="111110000110" cont="0" /><request index="6" response="000000000000" foes="010000000100" cont="0" /><request index="7" response="000000000000" foes="110000111100" cont="0" /><request index="8" response="000000000011" foes="110000110111" cont="1" /><request index="9" response="000000000010" foes="000000100010" cont="0" /><request index="10" response="000111000110" foes="000111100110" cont="0" /><request index="11" response="000110111110" foes="000110111110" cont="0" /></junction>
<junction id="30" type="priority" x="0.02" y="221.09" incLanes="-104#0_0 111#1_0 -105#0_0" intLanes=":30_0_0 :30_1_0 :30_2_0 :30_3_0 :30_4_0 :30_6_0" shape="7.22,224.29 7.22,217.89 5.00,217.45 4.22,216.89 3.66,216.11 3.33,215.11 3.22,213.89 -3.18,213.89 -3.18,228.29 3.22,228.29 3.66,226.07 4.22,225.29 5.00,224.74 6.00,224.40"><request index="0" response="001000" foes="001000" cont="0" /><request index="1" response="111000" foes="111000" cont="0" /><request index="2" response="000000" foes="100000" cont="0" /><request index="3" response="000000" foes="100011" cont="0" /><request index="4" response="000000" foes="000010" cont="0" /><request index="5" response="001100" foes="001110" cont="1" /></junction>
<junction id="31" type="priority" x="111.30" y="221.11" incLanes="-104#1_0 113#0_0 104#0_0 -113#1_0" intLanes=":31_0_0 :31_1_0 :31_2_0 :31_3_0 :31_4_0 :31_12_0 :31_6_0 :31_7_0 :31_8_0 :31_9_0 :31_10_0 :31_13_0" shape="118.50,224.31 118.50,217.91 116.28,217.47 115.50,216.91 114.95,216.13 114.61,215.13 114.50,213.91 108.10,213.91 107.66,216.13 107.10,216.91 106.32,217.46 105.32,217.80 104.10,217.91 104.10,224.31 106.32,224.75 107.10,225.31 107.66,226.09 107.99,227.09 108.10,228.31 114.50,228.31 114.94,226.09 115.50,225.31 116.28,224.76 117.28,224.42"><request index="0" response="000000010000" foes="000100010000" cont="0" /><request index="1" response="111000110000" foes="111100110000" cont="0" /><request index="2" response="110111110000" foes="110111110000" cont="0" /><request index="3" response="000000000000" foes="100010000000" cont="0" /><request index="4" response="000000000000" foes="100110000111" cont="0" /><request index="5" response="011000000000" foes="111110000110" cont="1" /><request index="6" response="010000000000" foes="010000000100" cont="0" /><request index="7" response="110000111000" foes="110000111100" cont="0" /><request index="8" response="110000110011" foes="110000110111" cont="0" /><request index="9" response="000000000000" foes="000000100010" cont="0" /><request index="10" response="000000000000" foes="000111100110" cont="0" /><request index="11" response="000000111000" foes="000110111110" cont="1" /></junction>
<junction id="32" type="priority" x="222.59" y="221.13" incLanes="-104#2_0 114#1_0 104#1_0 -114#2_0" intLanes=":32_0_0 :32_1_0 :32_2_0 :32_3_0 :32_4_0 :32_12_0 :32_6_0 :32_7_0 :32_8_0 :32_9_0 :32_10_0 :32_13_0" shape="229.79,224.33 229.79,217.93 227.57,217.49 226.79,216.93 226.24,216.15 225.90,215.15 225.79,213.93 219.39,213.93 218.95,216.15 218.39,216.93 217.61,217.48 216.61,217.82 215.39,217.93 215.39,224.33 217.61,224.77 218.39,225.33 218.95,226.11 219.28,227.11 219.39,228.33 225.79,228.33 226.23,226.11 226.79,225.33 227.57,224.78 228.57,224.44"><request index="0" response="000000010000" foes="000100010000" cont="0" /><request index="1" response="111000110000" foes="111100110000" cont="0" /><request index="2" response="110111110000" foes="110111110000" cont="0" /><request index="3" response="000000000000" foes="100010000000" cont="0" /><request index="4" response="000000000000" foes="100110000111" cont="0" /><request index="5" response="011000000000" foes="111110000110" cont="1" /><request index="6" response="010000000000" foes="010000000100" cont="0" /><request index="7" response="110000111000" foes="110000111100" cont="0" /><request index="8" response="110000110011" foes="110000110111" cont="0" /><request index="9" response="000000000000" foes="000000100010" cont="0" /><request index="10" response="000000000000" foes="000111100110" cont="0" /><request index="11" response="000000111000" foes="000110111110" cont="1" /></junction>
<junction id="33" type="priority" x="333.88" y="221.15" incLanes="115#1_0 104#2_0 -115#2_0" intLanes=":33_0_0 :33_6_0 :33_2_0 :33_3_0 :33_4_0 :33_5_0" shape="337.08,213.95 330.68,213.95 330.24,216.17 329.68,216.95 328.90,217.50 327.90,217.84 326.68,217.95 326.68,224.35 328.90,224.79 329.68,225.35 330.23,226.13 330.57,227.13 330.68,228.35 337.08,228.35"><request index="0" response="000000" foes="001000" cont="0" /><request index="1" response="110000" foes="111000" cont="1" /><request index="2" response="100000" foes="100000" cont="0" /><request index="3" response="100011" foes="100011" cont="0" /><request index="4" response="000000" foes="000010" cont="0" /><request index="5" response="000000" foes="001110" cont="0" /></junction>
<junction id="41" type="priority" x="111.29" y="331.66" incLanes="-105#1_0 113#1_0 111#2_0" intLanes=":41_0_0 :41_1_0 :41_2_0 :41_3_0 :41_4_0 :41_5_0" shape="118.49,334.86 118.49,328.46 116.27,328.02 115.49,327.46 114.93,326.68 114.60,325.68 114.49,324.46 108.09,324.46 107.65,326.68 107.09,327.46 106.31,328.01 105.31,328.35 104.09,328.46 104.09,334.86"><request index="0" response="001000" foes="001000" cont="0" /><request index="1" response="111000" foes="111000" cont="0" /><request index="2" response="000000" foes="100000" cont="0" /><request index="3" response="000000" foes="100011" cont="0" /><request index="4" response="000000" foes="000010" cont="0" /><request index="5" response="001100" foes="001110" cont="0" /></junction>
<junction id="42" type="priority" x="222.58" y="331.68" incLanes="-105#2_0 114#2_0 105#1_0" intLanes=":42_0_0 :42_6_0 :42_2_0 :42_3_0 :42_4_0 :42_5_0" shape="229.78,334.88 229.78,328.48 227.56,328.04 226.78,327.48 226.22,326.70 225.89,325.70 225.78,324.48 219.38,324.48 218.94,326.70 218.38,327.48 217.60,328.03 216.60,328.37 215.38,328.48 215.38,334.88"><request index="0" response="000000" foes="001000" cont="0" /><request index="1" response="110000" foes="111000" cont="1" /><request index="2" response="100000" foes="100000" cont="0" /><request index="3" response="100011" foes="100011" cont="0" /><request index="4" response="000000" foes="000010" cont="0" /><request index="5" response="000000" foes="001110" cont="0" /></junction>
<junction id="43" type="priority" x="333.86" y="331.69" incLanes="115#2_0 105#2_0" intLanes=":43_0_0 :43_1_0" shape="337.06,328.49 330.66,328.49 330.66,334.89 334.22,334.18 335.46,333.29 336.35,332.05 336.88,330.45"><request index="0" response="00" foes="00" cont="0" /><request index="1" response="00" foes="00" cont="0" /></junction>
<junction id=":12_6_0" type="internal" x="219.43" y="-0.93" incLanes=":12_3_0 -115#0_0" intLanes=":12_0_0 :12_1_0 :12_5_0" />
<junction id=":21_11_0" type="internal" x="114.52" y="111.52" incLanes=":21_2_0 102_0" intLanes=":21_4_0 :21_5_0 :21_6_0 :21_7_0 :21_9_0 :21_10_0" />
<junction id=":21_12_0" type="internal" x="112.28" y="107.36" incLanes=":21_5_0 -113#0_0" intLanes=":21_1_0 :21_2_0 :21_7_0 :21_8_0 :21_9_0" />
<junction id=":21_13_0" type="internal" x="110.36" y="113.76" incLanes=":21_10_0 112_0" intLanes=":21_1_0 :21_2_0 :21_3_0 :21_4_0 :21_7_0" />
<junction id=":22_12_0" type="internal" x="225.81" y="111.54" incLanes=":22_2_0 103#0_0" intLanes=":22_4_0 :22_5_0 :22_6_0 :22_7_0 :22_10_0 :22_11_0" />
<junction id=":22_13_0" type="internal" x="219.41" y="109.62" incLanes=":22_8_0 -103#1_0" intLanes=":22_0_0 :22_1_0 :22_4_0 :22_5_0 :22_10_0 :22_11_0" />
<junction id=":23_12_0" type="internal" x="337.10" y="111.56" incLanes=":23_2_0 103#1_0" intLanes=":23_4_0 :23_5_0 :23_6_0 :23_7_0 :23_10_0 :23_11_0" />
<junction id=":23_13_0" type="internal" x="330.70" y="109.64" incLanes=":23_8_0 -103#2_0" intLanes=":23_0_0 :23_1_0 :23_4_0 :23_5_0 :23_10_0 :23_11_0" />
<junction id=":30_6_0" type="internal" x="-0.94" y="224.29" incLanes=":30_5_0 111#1_0" intLanes=":30_1_0 :30_2_0 :30_3_0" />
<junction id=":31_12_0" type="internal" x="112.26" y="217.91" incLanes=":31_5_0 -113#1_0" intLanes=":31_1_0 :31_2_0 :31_7_0 :31_8_0 :31_9_0 :31_10_0" />
<junction id=":31_13_0" type="internal" x="110.34" y="224.31" incLanes=":31_11_0 113#0_0" intLanes=":31_1_0 :31_2_0 :31_3_0 :31_4_0 :31_7_0 :31_8_0" />
<junction id=":32_12_0" type="internal" x="223.55" y="217.93" incLanes=":32_5_0 -114#2_0" intLanes=":32_1_0 :32_2_0 :32_7_0 :32_8_0 :32_9_0 :32_10_0" />
<junction id=":32_13_0" type="internal" x="221.63" y="224.33" incLanes=":32_11_0 114#1_0" intLanes=":32_1_0 :32_2_0 :32_3_0 :32_4_0 :32_7_0 :32_8_0" />
<junction id=":33_6_0" type="internal" x="334.84" y="217.95" incLanes=":33_1_0 -115#2_0" intLanes=":33_3_0 :33_4_0 :33_5_0" />
<junction id=":42_6_0" type="internal" x="225.78" y="332.64" incLanes=":42_1_0 105#1_0" intLanes=":42_3_0 :42_4_0 :42_5_0" />
<connection from="-101#0" to="102" fromLane="0" toLane="0" via=":20_2_0" dir="r" state="M" />
<connection from="-101#0" to="111#1" fromLane="0" toLane="0" via=":20_3_0" dir="s" state="m" />
<connection from="-101#1" to="112" fromLane="0" toLane="0" via=":11_0_0" dir="r" state="M" />
<connection from="-101#1" to="-101#0" fromLane="0" toLane="0" via=":11_1_0" dir="s" state="m" />
<connection from="-102" to="111#1" fromLane="0" toLane="0" via=":20_0_0" dir="r" state="M" />
<connection from="-102" to="-111#0" fromLane="0" toLane="0" via=":20_1_0" dir="l" state="M" />
<connection from="-103#0" to="113#0" fromLane="0" toLane="0" via=":21_0_0" tl="21" linkIndex="0" dir="r" state="O" />
<connection from="-103#0" to="-102" fromLane="0" toLane="0" via=":21_1_0" tl="21" linkIndex="1" dir="s" state="O" />
<connection from="-103#0" to="-112" fromLane="0" toLane="0" via=":21_2_0" tl="21" linkIndex="2" dir="l" state="o" />
<connection from="-103#1" to="114#1" fromLane="0" toLane="0" via=":22_0_0" dir="r" state="M" />
<connection from="-103#1" to="-103#0" fromLane="0" toLane="0" via=":22_1_0" dir="s" state="M" />
<connection from="-103#1" to="-114#0" fromLane="0" toLane="0" via=":22_2_0" dir="l" state="m" />
<connection from="-103#2" to="115#1" fromLane="0" toLane="0" via=":23_0_0" dir="r" state="M" />
<connection from="-103#2" to="-103#1" fromLane="0" toLane="0" via=":23_1_0" dir="s" state="M" />
<connection from="-103#2" to="-115#0" fromLane="0" toLane="0" via=":23_2_0" dir="l" state="m" />
<connection from="-104#0" to="111#2" fromLane="0" toLane="0" via=":30_0_0" dir="r" state="m" />
<connection from="-104#0" to="-111#1" fromLane="0" toLane="0" via=":30_1_0" dir="l" state="m" />
<connection from="-104#1" to="113#1" fromLane="0" toLane="0" via=":31_0_0" dir="r" state="m" />
<connection from="-104#1" to="-104#0" fromLane="0" toLane="0" via=":31_1_0" dir="s" state="m" />
<connection from="-104#1" to="-113#0" fromLane="0" toLane="0" via=":31_2_0" dir="l" state="m" />
<connection from="-104#2" to="114#2" fromLane="0" toLane="0" via=":32_0_0" dir="r" state="m" />
<connection from="-104#2" to="-104#1" fromLane="0" toLane="0" via=":32_1_0" dir="s" state="m" />
<connection from="-104#2" to="-114#1" fromLane="0" toLane="0" via=":32_2_0" dir="l" state="m" />
<connection from="-105#0" to="-111#1" fromLane="0" toLane="0" via=":30_4_0" dir="s" state="M" />
<connection from="-105#0" to="104#0" fromLane="0" toLane="0" via=":30_5_0" dir="l" state="m" />
<connection from="-105#1" to="-105#0" fromLane="0" toLane="0" via=":41_0_0" dir="s" state="m" />
<connection from="-105#1" to="-113#1" fromLane="0" toLane="0" via=":41_1_0" dir="l" state="m" />
<connection from="-105#2" to="-105#1" fromLane="0" toLane="0" via=":42_0_0" dir="s" state="M" />
<connection from="-105#2" to="-114#2" fromLane="0" toLane="0" via=":42_1_0" dir="l" state="m" />
<connection from="-111#0" to="101#1" fromLane="0" toLane="0" via=":11_2_0" dir="s" state="m" />
<connection from="-111#0" to="112" fromLane="0" toLane="0" via=":11_3_0" dir="l" state="m" />
<connection from="-111#1" to="-111#0" fromLane="0" toLane="0" via=":20_4_0" dir="s" state="m" />
<connection from="-111#1" to="102" fromLane="0" toLane="0" via=":20_5_0" dir="l" state="m" />
<connection from="-112" to="-101#0" fromLane="0" toLane="0" via=":11_4_0" dir="r" state="M" />
<connection from="-112" to="101#1" fromLane="0" toLane="0" via=":11_5_0" dir="l" state="M" />
<connection from="-113#0" to="-102" fromLane="0" toLane="0" via=":21_8_0" tl="21" linkIndex="8" dir="r" state="o" />
<connection from="-113#0" to="-112" fromLane="0" toLane="0" via=":21_9_0" tl="21" linkIndex="9" dir="s" state="o" />
<connection from="-113#0" to="103#0" fromLane="0" toLane="0" via=":21_10_0" tl="21" linkIndex="10" dir="l" state="o" />
<connection from="-113#1" to="-104#0" fromLane="0" toLane="0" via=":31_9_0" dir="r" state="M" />
<connection from="-113#1" to="-113#0" fromLane="0" toLane="0" via=":31_10_0" dir="s" state="M" />
<connection from="-113#1" to="104#1" fromLane="0" toLane="0" via=":31_11_0" dir="l" state="m" />
<connection from="-114#0" to="-101#1" fromLane="0" toLane="0" via=":12_4_0" dir="r" state="m" />
<connection from="-114#0" to="101#2" fromLane="0" toLane="0" via=":12_5_0" dir="l" state="m" />
<connection from="-114#1" to="-103#0" fromLane="0" toLane="0" via=":22_9_0" dir="r" state="m" />
<connection from="-114#1" to="-114#0" fromLane="0" toLane="0" via=":22_10_0" dir="s" state="m" />
<connection from="-114#1" to="103#1" fromLane="0" toLane="0" via=":22_11_0" dir="l" state="m" />
<connection from="-114#2" to="-104#1" fromLane="0" toLane="0" via=":32_9_0" dir="r" state="M" />
<connection from="-114#2" to="-114#1" fromLane="0" toLane="0" via=":32_10_0" dir="s" state="M" />
<connection from="-114#2" to="104#2" fromLane="0" toLane="0" via=":32_11_0" dir="l" state="m" />
<connection from="-115#0" to="114#0" fromLane="0" toLane="0" via=":12_0_0" dir="r" state="M" />
<connection from="-115#0" to="-101#1" fromLane="0" toLane="0" via=":12_1_0" dir="s" state="M" />
<connection from="-115#1" to="-103#1" fromLane="0" toLane="0" via=":23_9_0" dir="r" state="m" />
<connection from="-115#1" to="-115#0" fromLane="0" toLane="0" via=":23_10_0" dir="s" state="m" />
<connection from="-115#1" to="103#2" fromLane="0" toLane="0" via=":23_11_0" dir="l" state="m" />
<connection from="-115#2" to="-104#2" fromLane="0" toLane="0" via=":33_4_0" dir="r" state="M" />
<connection from="-115#2" to="-115#1" fromLane="0" toLane="0" via=":33_5_0" dir="s" state="M" />
<connection from="101#1" to="101#2" fromLane="0" toLane="0" via=":12_2_0" dir="s" state="M" />
<connection from="101#1" to="114#0" fromLane="0" toLane="0" via=":12_3_0" dir="l" state="m" />
<connection from="101#2" to="103#2" fromLane="0" toLane="0" via=":23_3_0" dir="r" state="m" />
<connection from="101#2" to="115#1" fromLane="0" toLane="0" via=":23_4_0" dir="s" state="m" />
<connection from="101#2" to="-103#1" fromLane="0" toLane="0" via=":23_5_0" dir="l" state="m" />
<connection from="102" to="-112" fromLane="0" toLane="0" via=":21_6_0" tl="21" linkIndex="6" dir="r" state="O" />
<connection from="102" to="103#0" fromLane="0" toLane="0" via=":21_7_0" tl="21" linkIndex="7" dir="s" state="O" />
<connection from="103#0" to="-114#0" fromLane="0" toLane="0" via=":22_6_0" dir="r" state="M" />
<connection from="103#0" to="103#1" fromLane="0" toLane="0" via=":22_7_0" dir="s" state="M" />
<connection from="103#0" to="114#1" fromLane="0" toLane="0" via=":22_8_0" dir="l" state="m" />
<connection from="103#1" to="-115#0" fromLane="0" toLane="0" via=":23_6_0" dir="r" state="M" />
<connection from="103#1" to="103#2" fromLane="0" toLane="0" via=":23_7_0" dir="s" state="M" />
<connection from="103#1" to="115#1" fromLane="0" toLane="0" via=":23_8_0" dir="l" state="m" />
<connection from="103#2" to="-103#2" fromLane="0" toLane="0" via=":206_0_0" dir="t" state="M" />
<connection from="104#0" to="-113#0" fromLane="0" toLane="0" via=":31_6_0" dir="r" state="m" />
<connection from="104#0" to="104#1" fromLane="0" toLane="0" via=":31_7_0" dir="s" state="m" />
<connection from="104#0" to="113#1" fromLane="0" toLane="0" via=":31_8_0" dir="l" state="m" />
<connection from="104#1" to="-114#1" fromLane="0" toLane="0" via=":32_6_0" dir="r" state="m" />
<connection from="104#1" to="104#2" fromLane="0" toLane="0" via=":32_7_0" dir="s" state="m" />
<connection from="104#1" to="114#2" fromLane="0" toLane="0" via=":32_8_0" dir="l" state="m" />
<connection from="104#2" to="-115#1" fromLane="0" toLane="0" via=":33_2_0" dir="r" state="m" />
<connection from="104#2" to="115#2" fromLane="0" toLane="0" via=":33_3_0" dir="l" state="m" />
<connection from="105#1" to="-114#2" fromLane="0" toLane="0" via=":42_4_0" dir="r" state="M" />
<connection from="105#1" to="105#2" fromLane="0" toLane="0" via=":42_5_0" dir="s" state="M" />
<connection from="105#2" to="-115#2" fromLane="0" toLane="0" via=":43_1_0" dir="r" state="M" />
<connection from="111#1" to="104#0" fromLane="0" toLane="0" via=":30_2_0" dir="r" state="M" />
<connection from="111#1" to="111#2" fromLane="0" toLane="0" via=":30_3_0" dir="s" state="M" />
<connection from="111#2" to="-113#1" fromLane="0" toLane="0" via=":41_4_0" dir="r" state="M" />
<connection from="111#2" to="105#1" fromLane="0" toLane="0" via=":41_5_0" dir="s" state="m" />
<connection from="112" to="103#0" fromLane="0" toLane="0" via=":21_3_0" tl="21" linkIndex="3" dir="r" state="o" />
<connection from="112" to="113#0" fromLane="0" toLane="0" via=":21_4_0" tl="21" linkIndex="4" dir="s" state="o" />
<connection from="112" to="-102" fromLane="0" toLane="0" via=":21_5_0" tl="21" linkIndex="5" dir="l" state="o" />
<connection from="113#0" to="104#1" fromLane="0" toLane="0" via=":31_3_0" dir="r" state="M" />
<connection from="113#0" to="113#1" fromLane="0" toLane="0" via=":31_4_0" dir="s" state="M" />
<connection from="113#0" to="-104#0" fromLane="0" toLane="0" via=":31_5_0" dir="l" state="m" />
<connection from="113#1" to="105#1" fromLane="0" toLane="0" via=":41_2_0" dir="r" state="M" />
<connection from="113#1" to="-105#0" fromLane="0" toLane="0" via=":41_3_0" dir="l" state="M" />
<connection from="114#0" to="103#1" fromLane="0" toLane="0" via=":22_3_0" dir="r" state="m" />
<connection from="114#0" to="114#1" fromLane="0" toLane="0" via=":22_4_0" dir="s" state="m" />
<connection from="114#0" to="-103#0" fromLane="0" toLane="0" via=":22_5_0" dir="l" state="m" />
<connection from="114#1" to="104#2" fromLane="0" toLane="0" via=":32_3_0" dir="r" state="M" />
<connection from="114#1" to="114#2" fromLane="0" toLane="0" via=":32_4_0" dir="s" state="M" />
<connection from="114#1" to="-104#1" fromLane="0" toLane="0" via=":32_5_0" dir="l" state="m" />
<connection from="114#2" to="105#2" fromLane="0" toLane="0" via=":42_2_0" dir="r" state="m" />
<connection from="114#2" to="-105#1" fromLane="0" toLane="0" via=":42_3_0" dir="l" state="m" />
<connection from="115#1" to="115#2" fromLane="0" toLane="0" via=":33_0_0" dir="s" state="M" />
<connection from="115#1" to="-104#2" fromLane="0" toLane="0" via=":33_1_0" dir="l" state="m" />
<connection from="115#2" to="-105#2" fromLane="0" toLane="0" via=":43_0_0" dir="l" state="M" />
<connection from=":11_0" to="112" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":11_1" to="-101#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":11_2" to="101#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":11_3" to="112" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":11_4" to="-101#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":11_5" to="101#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":12_0" to="114#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":12_1" to="-101#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":12_2" to="101#2" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":12_3" to="114#0" fromLane="0" toLane="0" via=":12_6_0" dir="l" state="m" />
<connection from=":12_6" to="114#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":12_4" to="-101#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":12_5" to="101#2" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":20_0" to="111#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":20_1" to="-111#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":20_2" to="102" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":20_3" to="111#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":20_4" to="-111#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":20_5" to="102" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":206_0" to="-103#2" fromLane="0" toLane="0" dir="t" state="M" />
<connection from=":21_0" to="113#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":21_1" to="-102" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":21_2" to="-112" fromLane="0" toLane="0" via=":21_11_0" dir="l" state="m" />
<connection from=":21_11" to="-112" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":21_3" to="103#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":21_4" to="113#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":21_5" to="-102" fromLane="0" toLane="0" via=":21_12_0" dir="l" state="m" />
<connection from=":21_12" to="-102" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":21_6" to="-112" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":21_7" to="103#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":21_8" to="-102" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":21_9" to="-112" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":21_10" to="103#0" fromLane="0" toLane="0" via=":21_13_0" dir="l" state="m" />
<connection from=":21_13" to="103#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":22_0" to="114#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":22_1" to="-103#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":22_2" to="-114#0" fromLane="0" toLane="0" via=":22_12_0" dir="l" state="m" />
<connection from=":22_12" to="-114#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":22_3" to="103#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":22_4" to="114#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":22_5" to="-103#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":22_6" to="-114#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":22_7" to="103#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":22_8" to="114#1" fromLane="0" toLane="0" via=":22_13_0" dir="l" state="m" />
<connection from=":22_13" to="114#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":22_9" to="-103#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":22_10" to="-114#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":22_11" to="103#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":23_0" to="115#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":23_1" to="-103#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":23_2" to="-115#0" fromLane="0" toLane="0" via=":23_12_0" dir="l" state="m" />
<connection from=":23_12" to="-115#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":23_3" to="103#2" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":23_4" to="115#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":23_5" to="-103#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":23_6" to="-115#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":23_7" to="103#2" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":23_8" to="115#1" fromLane="0" toLane="0" via=":23_13_0" dir="l" state="m" />
<connection from=":23_13" to="115#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":23_9" to="-103#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":23_10" to="-115#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":23_11" to="103#2" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":30_0" to="111#2" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":30_1" to="-111#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":30_2" to="104#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":30_3" to="111#2" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":30_4" to="-111#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":30_5" to="104#0" fromLane="0" toLane="0" via=":30_6_0" dir="l" state="m" />
<connection from=":30_6" to="104#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":31_0" to="113#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":31_1" to="-104#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":31_2" to="-113#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":31_3" to="104#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":31_4" to="113#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":31_5" to="-104#0" fromLane="0" toLane="0" via=":31_12_0" dir="l" state="m" />
<connection from=":31_12" to="-104#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":31_6" to="-113#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":31_7" to="104#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":31_8" to="113#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":31_9" to="-104#0" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":31_10" to="-113#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":31_11" to="104#1" fromLane="0" toLane="0" via=":31_13_0" dir="l" state="m" />
<connection from=":31_13" to="104#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":32_0" to="114#2" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":32_1" to="-104#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":32_2" to="-114#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":32_3" to="104#2" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":32_4" to="114#2" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":32_5" to="-104#1" fromLane="0" toLane="0" via=":32_12_0" dir="l" state="m" />
<connection from=":32_12" to="-104#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":32_6" to="-114#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":32_7" to="104#2" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":32_8" to="114#2" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":32_9" to="-104#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":32_10" to="-114#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":32_11" to="104#2" fromLane="0" toLane="0" via=":32_13_0" dir="l" state="m" />
<connection from=":32_13" to="104#2" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":33_0" to="115#2" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":33_1" to="-104#2" fromLane="0" toLane="0" via=":33_6_0" dir="l" state="m" />
<connection from=":33_6" to="-104#2" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":33_2" to="-115#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":33_3" to="115#2" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":33_4" to="-104#2" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":33_5" to="-115#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":41_0" to="-105#0" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":41_1" to="-113#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":41_2" to="105#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":41_3" to="-105#0" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":41_4" to="-113#1" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":41_5" to="105#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":42_0" to="-105#1" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":42_1" to="-114#2" fromLane="0" toLane="0" via=":42_6_0" dir="l" state="m" />
<connection from=":42_6" to="-114#2" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":42_2" to="105#2" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":42_3" to="-105#1" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":42_4" to="-114#2" fromLane="0" toLane="0" dir="r" state="M" />
<connection from=":42_5" to="105#2" fromLane="0" toLane="0" dir="s" state="M" />
<connection from=":43_0" to="-105#2" fromLane="0" toLane="0" dir="l" state="M" />
<connection from=":43_1" to="-115#2" fromLane="0" toLane="0" dir="r" state="M" />
</net>
