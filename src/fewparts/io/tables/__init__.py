"""Text, workbooks, Parquet and other tables become `Rows`. Nothing here knows a label."""
