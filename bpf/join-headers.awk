# SPDX-License-Identifier: MIT
# Prints a header with the project's own headers in the places where they are first included.
function copy(path,    line, words) {
    if (path in is_copied)
        return
    is_copied[path] = 1
    while ((getline line <path) > 0) {
        if (line ~ /^#include "/) {
            split(line, words, "\"")
            copy(words[2])
        } else {
            print line
        }
    }
}

BEGIN {
    copy(ARGV[1])
}
