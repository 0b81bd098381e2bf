#pragma once

#include <reclaim/arch/compiler.hpp>

namespace reclaim::detail::arch {

// `condition != 0 ? chosen : otherwise` for words and pointers, where a branch would be
// mispredicted as often as not. Left to themselves, compilers for x86 often choose the branch.
template <class Word>
RECLAIM_INLINE Word select(unsigned condition, Word chosen, Word otherwise) noexcept {
#if defined(RECLAIM_GNU) && defined(__x86_64__)
  asm("testl %1, %1\n\tcmovz %2, %0" : "+r"(chosen) : "r"(condition), "r"(otherwise) : "cc");
  return chosen;
#else
  return condition != 0 ? chosen : otherwise;
#endif
}

}  // namespace reclaim::detail::arch
