<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ brand[:16] | xml }}</ShortName>
  <Description>Search with {{ brand | xml }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml" width="32" height="32">{{ base }}{{ static["logo.svg"] }}</Image>
  <Url type="text/html" template="{{ base }}search?q={searchTerms}"/>
  <Url type="application/rss+xml" indexOffset="0" template="{{ base }}opensearch?q={searchTerms}&amp;offset={startIndex?}&amp;limit={count?}"/>
  <Url type="application/x-suggestions+json" template="{{ base }}api/complete?q={searchTerms}"/>
</OpenSearchDescription>
