# Writes the bytes of the file `from` to the file `to`, as the items of a C array.
file(READ ${from} digits HEX)
string(REGEX REPLACE .. "0x\\0," items ${digits})
file(WRITE ${to} "${items}\n")
