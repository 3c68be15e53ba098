"""ADF logs in a storage account."""
