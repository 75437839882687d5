/* Words that archproof writes into a build's diagnostic, and that the rules for its cause look for. Each is
 * also a regular expression for itself. */
#pragma once

#define SAYS_OTHER_ARCHS "--arch asked for"
#define SAYS_NOT_FORCED "--force-arch could not build"
#define SAYS_NOT_SHIPPED "archproof: error: `ships` has"
#define SAYS_STRAY_WORD(word) "archproof: note: nvcc took `" word "` for a file"
