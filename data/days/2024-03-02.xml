<?xml version="1.0" encoding="utf-8"?>
<!-- Invented: no real site, person or post. -->
<comments>
</comments>
