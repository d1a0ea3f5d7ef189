// Fails a check of glog's, or with CRASH set, faults under its signal handler.
#include <glog/logging.h>
#include <stdlib.h>

extern "C" void probe()
{
    google::InitGoogleLogging("chain");
    FLAGS_logtostderr = true;
    if (getenv("CRASH")) {
        google::InstallFailureSignalHandler();
        __builtin_trap();
    }
    CHECK(getenv("CRASH"));
}
