<?xml version="1.0" encoding="utf-8"?>
<!-- Invented: no real site, person or post. -->
<badges>
  <row Id="1" UserId="1" Name="Teacher" Date="2024-01-31T11:24:37.857" Class="3" TagBased="False" />
  <row Id="2" UserId="2" Name="Teacher" Date="2024-01-29T12:18:40.390" Class="3" TagBased="False" />
  <row Id="3" UserId="3" Name="Student" Date="2024-02-06T09:16:24.641" Class="3" TagBased="False" />
  <row Id="4" UserId="4" Name="Editor" Date="2024-01-08T10:58:54.911" Class="3" TagBased="False" />
  <row Id="5" UserId="5" Name="Teacher" Date="2024-02-01T15:31:37.364" Class="3" TagBased="False" />
  <row Id="6" UserId="6" Name="Teacher" Date="2024-01-09T01:38:17.589" Class="3" TagBased="False" />
  <row Id="7" UserId="7" Name="Editor" Date="2024-01-22T17:36:27.056" Class="3" TagBased="False" />
  <row Id="8" UserId="8" Name="Editor" Date="2024-01-17T10:29:58.389" Class="3" TagBased="False" />
  <row Id="9" UserId="9" Name="Editor" Date="2024-01-09T17:11:27.319" Class="3" TagBased="False" />
  <row Id="10" UserId="10" Name="Editor" Date="2024-02-11T22:45:37.063" Class="3" TagBased="False" />
  <row Id="11" UserId="11" Name="Student" Date="2024-02-02T21:30:13.444" Class="3" TagBased="False" />
  <row Id="12" UserId="12" Name="Student" Date="2024-01-23T08:05:23.798" Class="3" TagBased="False" />
</badges>
