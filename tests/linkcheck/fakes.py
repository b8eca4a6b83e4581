"""C++ that a binary needs in order to pass for a copy of something."""

SEALED_LLVM = """const char *message() { return "' registered more than once!"; }"""
OPEN_LLVM = (
    SEALED_LLVM
    + """
namespace llvm::cl {
struct Option { void addArgument(); };
void Option::addArgument() {}
}"""
)
UNIQUE = """
namespace llvm { template <int> struct Table { static int rows; }; template <int N> int Table<N>::rows; }
int *rows() { return &llvm::Table<0>::rows; }"""
