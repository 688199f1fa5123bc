#import <Foundation/Foundation.h>

static long next(FILE *in) {
  long n = 0;
  return fscanf(in, "%ld", &n) == 1 ? n : -1;
}

@interface Programs : NSObject
@end

@implementation Programs
- (void)flood {
  for (long n = next(stdin); n; n--) printf("%d\n", 1234567);
  fflush(NULL);
  _Exit(0);
}
- (void)sum {
  long total = 0;
  for (long n = next(stdin); n; n--) total += next(stdin);
  printf("%ld\n", total);
}
- (void)reopen {
  NSData *line = [[NSFileHandle fileHandleForReadingAtPath:@"/dev/stdin"] readDataToEndOfFile];
  for (int i = 0; i < 2; i++) {
    FILE *out = fopen("/dev/stdout", "w");
    fwrite([line bytes], 1, [line length], out);
    fclose(out);
  }
}
- (long)depth:(long)n { return n ? [self depth:n - 1] + 1 : 0; }
- (void)recurse { printf("%ld\n", [self depth:next(stdin)]); }
- (void)inThread:(SEL)start {
  NSThread *thread = [[NSThread alloc] initWithTarget:self selector:start object:nil];
  [thread setStackSize:256 << 20];
  [thread start];
  while (![thread isFinished]) usleep(1000);
}
- (void)recurse_thread { [self inThread:@selector(recurse)]; }
- (void)churn {
  NSMutableArray *live = [NSMutableArray array];
  long n = next(stdin);
  for (long i = 0; i < n; i++) {
    id object = [NSObject new];
    [live addObject:object];
    [object release];
    if (i % 10000 == 0) [live removeAllObjects];
  }
  printf("%ld\n", n);
}
- (void)files {
  FILE *in = fopen("input.txt", "r");
  fprintf(fopen("output.txt", "w"), "%ld\n", next(in) + next(in));
}
- (void)update {
  FILE *in = fopen("input.txt", "r+");
  printf("%ld\n", next(in) + next(in));
}
- (void)five {
  [NSAutoreleasePool new];
  puts("5");
  fflush(stdout);
}
- (void)fail { [self five]; [NSException raise:@"Failure" format:@"six"]; }
- (void)hoard { [self five]; [NSMutableData dataWithLength:1L << 40]; }
- (void)thread_error { [self inThread:@selector(fail)]; }
- (void)thread_memory { [self inThread:@selector(hoard)]; }
- (void)caught {
  @try { [self fail]; } @catch (NSException *error) { NSLog(@"%@", error); }
}
@end

int main(int argc, char **argv) {
  [NSAutoreleasePool new];
  [[Programs new] performSelector:sel_registerName(argv[1])];
}
