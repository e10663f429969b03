<?xml version="1.0" encoding="UTF-8"?>
{# Both files of a DJI WPML mission: template.kml if `editable`, or else waylines.wpml. #}
{% set turn = "toPointAndStopWithDiscontinuityCurvature" %}
{% macro heading(point) %}
        <wpml:waypointHeadingMode>smoothTransition</wpml:waypointHeadingMode>
        <wpml:waypointHeadingAngle>{{ point.heading_deg | round(1) }}</wpml:waypointHeadingAngle>
        <wpml:waypointPoiPoint>0.000000,0.000000,0.000000</wpml:waypointPoiPoint>
  {% if not editable %}
        <wpml:waypointHeadingAngleEnable>1</wpml:waypointHeadingAngleEnable>
  {% endif %}
        <wpml:waypointHeadingPathMode>followBadArc</wpml:waypointHeadingPathMode>
        <wpml:waypointHeadingPoiIndex>0</wpml:waypointHeadingPoiIndex>
{%- endmacro %}
{% set counter = namespace(groups=0) %}
{% macro group(first, last, actions, every_m=None) %}
        <wpml:actionGroup>
          <wpml:actionGroupId>{{ counter.groups }}</wpml:actionGroupId>
  {% set counter.groups = counter.groups + 1 %}
          <wpml:actionGroupStartIndex>{{ first }}</wpml:actionGroupStartIndex>
          <wpml:actionGroupEndIndex>{{ last }}</wpml:actionGroupEndIndex>
          <wpml:actionGroupMode>sequence</wpml:actionGroupMode>
          <wpml:actionTrigger>
            <wpml:actionTriggerType>{{ "multipleDistance" if every_m else "reachPoint" }}</wpml:actionTriggerType>
  {% if every_m %}
            <wpml:actionTriggerParam>{{ every_m | round(3) }}</wpml:actionTriggerParam>
  {% endif %}
          </wpml:actionTrigger>
  {% for function, parameters in actions %}
          <wpml:action>
            <wpml:actionId>{{ loop.index0 }}</wpml:actionId>
            <wpml:actionActuatorFunc>{{ function }}</wpml:actionActuatorFunc>
            <wpml:actionActuatorFuncParam>
    {% for name, value in parameters.items() %}
              <wpml:{{ name }}>{{ value }}</wpml:{{ name }}>
    {% endfor %}
            </wpml:actionActuatorFuncParam>
          </wpml:action>
  {% endfor %}
        </wpml:actionGroup>
{%- endmacro %}
{% set look_down = [("gimbalRotate", dict(
  gimbalHeadingYawBase="north", gimbalRotateMode="absoluteAngle", gimbalPitchRotateEnable=1, gimbalPitchRotateAngle=-90,
  gimbalRollRotateEnable=0, gimbalRollRotateAngle=0, gimbalYawRotateEnable=0, gimbalYawRotateAngle=0,
  gimbalRotateTimeEnable=0, gimbalRotateTime=0, payloadPositionIndex=0))] %}
{% set zoom = [("zoom", dict(focalLength=wpml.zoom_mm, payloadPositionIndex=0))] if wpml.zoom_mm else [] %}
{% set focus = [("focus", dict(
  isPointFocus=0, focusX=0.25, focusY=0.25, focusRegionWidth=0.5, focusRegionHeight=0.5, isInfiniteFocus=0,
  payloadPositionIndex=0))] %}
{% set hover = [("hover", dict(hoverTime=hover_s))] if mission.setup.need.pattern == "sample" else [] %}
{% set photo = [("takePhoto", dict(
  {"payloadLensIndex": wpml.lens} if wpml.lens else {}, useGlobalPayloadLensIndex=0, payloadPositionIndex=0))] %}
<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:wpml="http://www.dji.com/wpmz/1.0.6">
  <Document>
{% if editable %}
    <wpml:author>fieldmap</wpml:author>
    <wpml:createTime>{{ now_ms }}</wpml:createTime>
    <wpml:updateTime>{{ now_ms }}</wpml:updateTime>
{% endif %}
    <wpml:missionConfig>
      <wpml:flyToWaylineMode>safely</wpml:flyToWaylineMode>
      <wpml:finishAction>goHome</wpml:finishAction>
      <wpml:exitOnRCLost>executeLostAction</wpml:exitOnRCLost>
      <wpml:executeRCLostAction>goBack</wpml:executeRCLostAction>
      <wpml:takeOffSecurityHeight>{{ mission.transit_m }}</wpml:takeOffSecurityHeight>
      <wpml:globalTransitionalSpeed>{{ transit_m_s }}</wpml:globalTransitionalSpeed>
      <wpml:globalRTHHeight>{{ [mission.transit_m, 20] | max }}</wpml:globalRTHHeight>
      <wpml:droneInfo>
        <wpml:droneEnumValue>{{ wpml.drone }}</wpml:droneEnumValue>
        <wpml:droneSubEnumValue>{{ wpml.sub_drone }}</wpml:droneSubEnumValue>
      </wpml:droneInfo>
      <wpml:payloadInfo>
        <wpml:payloadEnumValue>{{ wpml.payload }}</wpml:payloadEnumValue>
        <wpml:payloadSubEnumValue>0</wpml:payloadSubEnumValue>
        <wpml:payloadPositionIndex>0</wpml:payloadPositionIndex>
      </wpml:payloadInfo>
    </wpml:missionConfig>
    <Folder>
{% if editable %}
      <wpml:templateType>waypoint</wpml:templateType>
      <wpml:templateId>0</wpml:templateId>
      <wpml:waylineCoordinateSysParam>
        <wpml:coordinateMode>WGS84</wpml:coordinateMode>
        <wpml:heightMode>relativeToStartPoint</wpml:heightMode>
        <wpml:positioningType>GPS</wpml:positioningType>
      </wpml:waylineCoordinateSysParam>
      <wpml:autoFlightSpeed>{{ [mission.setup.speed_m_s, 1] | max }}</wpml:autoFlightSpeed>
      <wpml:globalHeight>{{ mission.transit_m }}</wpml:globalHeight>
      <wpml:caliFlightEnable>0</wpml:caliFlightEnable>
      <wpml:gimbalPitchMode>manual</wpml:gimbalPitchMode>
      <wpml:globalWaypointHeadingParam>
{{ heading(mission.waypoints[0]) }}
      </wpml:globalWaypointHeadingParam>
      <wpml:globalWaypointTurnMode>{{ turn }}</wpml:globalWaypointTurnMode>
      <wpml:globalUseStraightLine>1</wpml:globalUseStraightLine>
{% else %}
      <wpml:templateId>0</wpml:templateId>
      <wpml:executeHeightMode>relativeToStartPoint</wpml:executeHeightMode>
      <wpml:waylineId>0</wpml:waylineId>
      <wpml:distance>{{ mission.length_m | round(1) }}</wpml:distance>
      <wpml:duration>{{ mission.route_s | round(1) }}</wpml:duration>
      <wpml:autoFlightSpeed>{{ [mission.setup.speed_m_s, 1] | max }}</wpml:autoFlightSpeed>
{% endif %}
{% for point in mission.waypoints %}
      <Placemark>
        <Point>
          <coordinates>{{ "%.9f,%.9f" % (point.lon, point.lat) }}</coordinates>
        </Point>
        <wpml:index>{{ loop.index0 }}</wpml:index>
  {% if editable %}
        <wpml:ellipsoidHeight>{{ point.height_m }}</wpml:ellipsoidHeight>
        <wpml:height>{{ point.height_m }}</wpml:height>
        <wpml:useGlobalHeight>0</wpml:useGlobalHeight>
        <wpml:useGlobalSpeed>0</wpml:useGlobalSpeed>
        <wpml:useGlobalHeadingParam>0</wpml:useGlobalHeadingParam>
        <wpml:useGlobalTurnParam>1</wpml:useGlobalTurnParam>
  {% else %}
        <wpml:executeHeight>{{ point.height_m }}</wpml:executeHeight>
        <wpml:waypointTurnParam>
          <wpml:waypointTurnMode>{{ turn }}</wpml:waypointTurnMode>
          <wpml:waypointTurnDampingDist>0</wpml:waypointTurnDampingDist>
        </wpml:waypointTurnParam>
        <wpml:waypointGimbalHeadingParam>
          <wpml:waypointGimbalPitchAngle>0</wpml:waypointGimbalPitchAngle>
          <wpml:waypointGimbalYawAngle>0</wpml:waypointGimbalYawAngle>
        </wpml:waypointGimbalHeadingParam>
        <wpml:waypointWorkType>0</wpml:waypointWorkType>
  {% endif %}
        <wpml:waypointSpeed>{{ point.speed_m_s }}</wpml:waypointSpeed>
        <wpml:waypointHeadingParam>
{{ heading(point) }}
        </wpml:waypointHeadingParam>
        <wpml:useStraightLine>1</wpml:useStraightLine>
  {% if point.photo %}
    {# The camera is aimed and focused at the working height, after each descent. #}
    {% set arrived = loop.first or not loop.previtem.photo %}
{{ group(loop.index0, loop.index0, (look_down + zoom + focus if arrived else []) + hover + photo) }}
  {% endif %}
  {% if point.photo_every_m %}
{{ group(loop.index0, loop.index, photo, point.photo_every_m) }}
  {% endif %}
        <wpml:isRisky>0</wpml:isRisky>
      </Placemark>
{% endfor %}
{% if editable %}
      <wpml:payloadParam>
        <wpml:payloadPositionIndex>0</wpml:payloadPositionIndex>
        <wpml:meteringMode>average</wpml:meteringMode>
        <wpml:dewarpingEnable>0</wpml:dewarpingEnable>
  {% if wpml.lens %}
        <wpml:imageFormat>{{ wpml.lens }}</wpml:imageFormat>
  {% endif %}
      </wpml:payloadParam>
{% endif %}
    </Folder>
  </Document>
</kml>
