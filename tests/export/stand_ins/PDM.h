#include <string.h>

#include "microphone.h"

static struct {
    void begin(long) {}
    void println(const char *line) { puts(line); }
} Serial;

static struct {
    int begin(int channels, int rate) { return channels == 1 && rate == 16000; }
    void onReceive(void (*handler)()) { interrupt = handler; }
    int available() { return 2 * (block_size - block_read); }
    int read(void *to, size_t room)
    {
        const size_t bytes = room < size_t(available()) ? room : available();
        memcpy(to, block + block_read, bytes);
        block_read += bytes / 2;
        return bytes;
    }
} PDM;

static void delay(long ms) { ms < 100 ? sleep_until_audio() : exit(1); }

void setup(), loop();

int main()
{
    for (setup();;) loop();
}
