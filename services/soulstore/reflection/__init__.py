"""The bot looks back on its days with its owner: reflection, lessons, diary and dreams."""
