"""Tables in text files, workbooks and data frames, whatever problem they describe."""
