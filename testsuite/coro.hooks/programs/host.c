/* Runs each plugin twice: all loaded together, then each alone. A leading + asks for RTLD_GLOBAL.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *run(const char *path)
{
    int is_global = path[0] == '+';
    void *plugin = dlopen(path + is_global, RTLD_LAZY | (is_global ? RTLD_GLOBAL : RTLD_LOCAL));

    if (!plugin) {
        puts(dlerror());
        exit(1);
    }

    void (*work)(void) = (void (*)(void))dlsym(plugin, "work");

    /* A throw must not disturb an error that has yet to be read. */
    if (dlsym(plugin, "missing"))
        exit(1);
    work();
    if (!dlerror())
        puts("the error was lost");
    return plugin;
}

int main(int argc, char **argv)
{
    void *plugins[argc];

    for (int i = 1; i < argc; i++)
        plugins[i] = run(argv[i]);
    for (int i = 1; i < argc; i++)
        dlclose(plugins[i]);
    for (int i = argc - 1; i > 0; i--)
        dlclose(run(argv[i]));
    return 0;
}
