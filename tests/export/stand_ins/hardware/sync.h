#define __wfi() sleep_until_audio()
