<?xml version="1.0" encoding="utf-8"?>
<!-- Invented: no real site, person or post. -->
<tags>
  <row Id="1" TagName="green-tea" Count="2" />
  <row Id="2" TagName="oolong" Count="4" />
  <row Id="3" TagName="storage" Count="8" />
  <row Id="4" TagName="teapots" Count="5" />
  <row Id="5" TagName="water" Count="9" />
</tags>
