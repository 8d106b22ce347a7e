<?xml version="1.0" encoding="utf-8"?>
<!-- Invented: no real site, person or post. -->
<votes>
  <row Id="1" PostId="1" VoteTypeId="2" CreationDate="2024-01-08T00:00:00.000" />
  <row Id="2" PostId="2" VoteTypeId="2" CreationDate="2024-01-11T00:00:00.000" />
  <row Id="3" PostId="3" VoteTypeId="2" CreationDate="2024-01-12T00:00:00.000" />
  <row Id="4" PostId="4" VoteTypeId="2" CreationDate="2024-01-12T00:00:00.000" />
  <row Id="5" PostId="5" VoteTypeId="2" CreationDate="2024-01-15T00:00:00.000" />
  <row Id="6" PostId="6" VoteTypeId="2" CreationDate="2024-01-16T00:00:00.000" />
  <row Id="7" PostId="7" VoteTypeId="2" CreationDate="2024-01-16T00:00:00.000" />
  <row Id="8" PostId="8" VoteTypeId="2" CreationDate="2024-01-19T00:00:00.000" />
  <row Id="9" PostId="9" VoteTypeId="2" CreationDate="2024-01-20T00:00:00.000" />
  <row Id="10" PostId="10" VoteTypeId="2" CreationDate="2024-01-23T00:00:00.000" />
  <row Id="11" PostId="11" VoteTypeId="2" CreationDate="2024-01-24T00:00:00.000" />
  <row Id="12" PostId="12" VoteTypeId="2" CreationDate="2024-01-24T00:00:00.000" />
  <row Id="13" PostId="13" VoteTypeId="2" CreationDate="2024-01-26T00:00:00.000" />
  <row Id="14" PostId="14" VoteTypeId="2" CreationDate="2024-01-29T00:00:00.000" />
  <row Id="15" PostId="15" VoteTypeId="2" CreationDate="2024-02-02T00:00:00.000" />
  <row Id="16" PostId="16" VoteTypeId="2" CreationDate="2024-02-05T00:00:00.000" />
  <row Id="17" PostId="17" VoteTypeId="2" CreationDate="2024-02-06T00:00:00.000" />
  <row Id="18" PostId="18" VoteTypeId="2" CreationDate="2024-02-09T00:00:00.000" />
  <row Id="19" PostId="19" VoteTypeId="2" CreationDate="2024-02-13T00:00:00.000" />
  <row Id="20" PostId="20" VoteTypeId="2" CreationDate="2024-02-14T00:00:00.000" />
  <row Id="21" PostId="21" VoteTypeId="2" CreationDate="2024-02-16T00:00:00.000" />
  <row Id="22" PostId="22" VoteTypeId="2" CreationDate="2024-02-17T00:00:00.000" />
  <row Id="23" PostId="23" VoteTypeId="2" CreationDate="2024-02-17T00:00:00.000" />
  <row Id="24" PostId="24" VoteTypeId="2" CreationDate="2024-02-20T00:00:00.000" />
  <row Id="25" PostId="25" VoteTypeId="2" CreationDate="2024-02-20T00:00:00.000" />
  <row Id="26" PostId="26" VoteTypeId="2" CreationDate="2024-02-20T00:00:00.000" />
  <row Id="27" PostId="27" VoteTypeId="2" CreationDate="2024-02-23T00:00:00.000" />
  <row Id="28" PostId="28" VoteTypeId="2" CreationDate="2024-02-23T00:00:00.000" />
</votes>
