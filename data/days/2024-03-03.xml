<?xml version="1.0" encoding="utf-8"?>
<!-- Invented: no real site, person or post. -->
<comments>
  <row Id="300" PostId="20" Score="0" Text="+1" CreationDate="2024-03-03T01:09:22.326" UserId="6" />
  <row Id="301" PostId="14" Score="0" Text="+1" CreationDate="2024-03-03T01:35:43.046" UserId="6" />
  <row Id="302" PostId="19" Score="0" Text="Mine lasted about three years." CreationDate="2024-03-03T10:02:42.506" UserId="2" />
  <row Id="303" PostId="12" Score="0" Text="Could you add a photo?" CreationDate="2024-03-03T11:13:55.460" UserId="1" />
  <row Id="304" PostId="5" Score="0" Text="Mine lasted about three years." CreationDate="2024-03-03T17:37:31.308" UserId="2" />
  <row Id="305" PostId="9" Score="0" Text="+1" CreationDate="2024-03-03T22:02:16.043" UserId="6" />
</comments>
