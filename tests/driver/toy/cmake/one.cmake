# cmake one
