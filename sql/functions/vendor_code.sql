-- A pattern for the error codes that are known by their form. An order number can look alike, so prefixes are listed.
CREATE FUNCTION vendor_code() RETURNS STRING
RETURN r'(?:ORA|PLS|TNS|DPY|DPI|KUP|SP2|IMP|EXP)-\d{4,5}|AADSTS\d{5,7}|SQL\d{4,5}[NWC]|DF-[A-Za-z]+-[A-Za-z]+|0x[8C][\dA-Fa-f]{7}'
