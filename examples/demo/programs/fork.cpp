// Every process makes more, without end. Run this only inside a box.
#include <unistd.h>

int main() {
    for (;;) fork();
}
