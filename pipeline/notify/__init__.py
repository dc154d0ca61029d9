"""`pipeline notify`: post the feed's new events, such as records and changes of rank, to a chat or a webhook."""
