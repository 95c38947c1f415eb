#ifdef __SANITIZE_THREAD__
// QProcess starts a child that shares our memory. The sanitizer's own clone() takes that for a fork, and stops
// checking.
extern "C" int __clone(int (*)(void*), void*, int, void*, ...);
extern "C" int cloneUnseen(int (*run)(void*), void* stack, int flags, void* argument, int* descriptor) asm("clone");
int cloneUnseen(int (*run)(void*), void* stack, int flags, void* argument, int* descriptor)
{
    return __clone(run, stack, flags, argument, descriptor);
}
#endif
