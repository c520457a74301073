/* Rust's std asks Windows for this function, which Wine 8 does not have. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE out, SIZE_T length) {
    return RtlGenRandom(out, (ULONG)length);
}
