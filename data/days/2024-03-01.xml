<?xml version="1.0" encoding="utf-8"?>
<!-- Invented: no real site, person or post. -->
<comments>
  <row Id="100" PostId="19" Score="0" Text="Could you add a photo?" CreationDate="2024-03-01T04:51:45.051" UserId="5" />
  <row Id="101" PostId="1" Score="0" Text="Mine lasted about three years." CreationDate="2024-03-01T08:52:19.071" UserId="3" />
  <row Id="102" PostId="18" Score="0" Text="Is &quot;warm&quot; above 60 °C here?" CreationDate="2024-03-01T13:47:34.541" UserId="2" />
  <row Id="103" PostId="16" Score="0" Text="Which model do you have?" CreationDate="2024-03-01T17:40:26.388" UserId="5" />
  <row Id="104" PostId="16" Score="0" Text="+1" CreationDate="2024-03-01T20:17:25.210" UserId="6" />
  <row Id="105" PostId="5" Score="0" Text="Is &quot;warm&quot; above 60 °C here?" CreationDate="2024-03-01T22:05:42.916" UserId="6" />
  <row Id="106" PostId="5" Score="0" Text="Which model do you have?" CreationDate="2024-03-01T22:30:56.775" UserId="4" />
  <row Id="107" PostId="1" Score="0" Text="Could you add a photo?" CreationDate="2024-03-01T23:19:42.757" UserId="2" />
</comments>
