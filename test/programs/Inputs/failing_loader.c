/* Stands for Vulkan's loader, which is at $LOADER. The function $FAILING only returns $RESULT. */

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef void *(*LookUp)(void *, const char *);

static LookUp of_device;

static int fail(void) { return atoi(getenv("RESULT")); }

static void *look_up_of_device(void *device, const char *name) {
  return strcmp(name, getenv("FAILING")) ? of_device(device, name) : (void *)fail;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
  LookUp of_instance = (LookUp)dlsym(dlopen(getenv("LOADER"), RTLD_NOW | RTLD_DEEPBIND), __func__);
  if (strcmp(name, "vkGetDeviceProcAddr"))
    return of_instance(instance, name);
  of_device = (LookUp)of_instance(instance, name);
  return (void *)look_up_of_device;
}
