<?xml version="1.0" encoding="utf-8"?>
<!-- Invented: no real site, person or post. -->
<users>
  <row Id="1" Reputation="138" CreationDate="2023-12-10T16:54:47.990" DisplayName="user1" LastAccessDate="2024-03-18T18:49:20.436" Views="16" UpVotes="3" DownVotes="1" AccountId="101" />
  <row Id="2" Reputation="668" CreationDate="2023-12-20T03:06:05.034" DisplayName="user2" LastAccessDate="2024-03-20T14:37:17.259" Views="6" UpVotes="15" DownVotes="0" AccountId="102" />
  <row Id="3" Reputation="623" CreationDate="2024-01-07T21:29:14.586" DisplayName="user3" LastAccessDate="2024-03-26T15:32:24.854" Views="28" UpVotes="8" DownVotes="2" AccountId="103" />
  <row Id="4" Reputation="105" CreationDate="2023-12-23T05:17:30.093" DisplayName="user4" LastAccessDate="2024-03-18T09:07:25.751" Views="1" UpVotes="0" DownVotes="2" AccountId="104" />
  <row Id="5" Reputation="391" CreationDate="2023-12-28T05:35:12.673" DisplayName="user5" LastAccessDate="2024-03-23T05:54:04.221" Views="1" UpVotes="16" DownVotes="0" AccountId="105" />
  <row Id="6" Reputation="567" CreationDate="2023-12-27T09:55:09.895" DisplayName="user6" LastAccessDate="2024-03-22T07:06:32.992" Views="14" UpVotes="7" DownVotes="1" AccountId="106" />
  <row Id="7" Reputation="427" CreationDate="2023-12-11T08:07:26.905" DisplayName="user7" LastAccessDate="2024-03-25T23:34:18.324" Views="6" UpVotes="5" DownVotes="2" AccountId="107" />
  <row Id="8" Reputation="124" CreationDate="2023-12-22T11:04:45.066" DisplayName="user8" LastAccessDate="2024-03-26T23:11:27.978" Views="32" UpVotes="13" DownVotes="2" AccountId="108" />
  <row Id="9" Reputation="311" CreationDate="2023-12-24T20:59:04.813" DisplayName="user9" LastAccessDate="2024-03-25T07:15:09.864" Views="31" UpVotes="16" DownVotes="1" AccountId="109" />
  <row Id="10" Reputation="492" CreationDate="2023-12-26T22:23:59.773" DisplayName="user10" LastAccessDate="2024-03-23T00:35:01.039" Views="26" UpVotes="5" DownVotes="1" AccountId="110" />
  <row Id="11" Reputation="795" CreationDate="2023-12-20T08:57:42.769" DisplayName="user11" LastAccessDate="2024-03-19T01:47:23.870" Views="28" UpVotes="16" DownVotes="0" AccountId="111" />
  <row Id="12" Reputation="861" CreationDate="2023-12-19T10:49:42.215" DisplayName="user12" LastAccessDate="2024-03-22T14:30:45.686" Views="31" UpVotes="0" DownVotes="1" AccountId="112" />
</users>
