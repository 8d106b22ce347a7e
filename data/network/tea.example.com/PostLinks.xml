<?xml version="1.0" encoding="utf-8"?>
<!-- Invented: no real site, person or post. -->
<postlinks>
  <row Id="1" CreationDate="2024-01-19T13:48:44.753" PostId="8" RelatedPostId="1" LinkTypeId="1" />
</postlinks>
