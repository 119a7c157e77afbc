/* A QEMU plug-in that adds each instruction the guest runs to a 64-bit counter in a file, which
 * the guest can map and read like a clock. The sum is not atomic: count one thread at a time.
 *
 *     qemu-aarch64 -plugin counter.so,counter=PATH ...
 */
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Version 1 of the plug-in interface (QEMU 7.2), for which Debian ships no header. */
struct qemu_plugin_tb;
enum qemu_plugin_op { QEMU_PLUGIN_INLINE_ADD_U64 };
typedef void (*translation_callback)(uint64_t plugin, struct qemu_plugin_tb *block);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, translation_callback callback);
void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_plugin_tb *block, enum qemu_plugin_op op,
                                              void *target, uint64_t amount);
int qemu_plugin_version = 1;

static uint64_t *counter;

static void count_when_run(uint64_t plugin, struct qemu_plugin_tb *block) {
    (void)plugin;
    qemu_plugin_register_vcpu_tb_exec_inline(block, QEMU_PLUGIN_INLINE_ADD_U64, counter,
                                             qemu_plugin_tb_n_insns(block));
}

int qemu_plugin_install(uint64_t plugin, const void *info, int argc, char **argv) {
    static const char option[] = "counter=";
    (void)info;
    if (argc != 1 || strncmp(argv[0], option, strlen(option)) != 0) {
        return 1;
    }
    int file = open(argv[0] + strlen(option), O_RDWR);
    if (file < 0) {
        return 1;
    }
    counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (counter == MAP_FAILED) {
        return 1;
    }
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, count_when_run);
    return 0;
}
