#include <stdio.h>

int main(void)
{
    fputs("tenon: no commands are built yet\n", stderr);
    return 3;
}
